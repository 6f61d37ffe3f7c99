#include "kernels/prediction/batch.hpp"

#include <cstring>

#include "kernels/prediction/packed.hpp"
#include "platform/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

#ifdef __AVX2__
// For codes that fit a byte.
void subsets_by_shuffles(const std::int32_t* codes, std::size_t rows, const std::uint8_t* tables,
                         std::size_t size, std::size_t count, std::uint8_t* bytes) {
  const std::size_t pages = size / subset_page;
  for (std::size_t first = 0; first < rows; first += unit_rows) {
    alignas(32) std::uint8_t narrow[unit_rows];
    for (std::size_t row = 0; row < unit_rows; ++row) {
      narrow[row] = static_cast<std::uint8_t>(codes[first + row]);
    }
    // A shuffle gives 0 for an index whose top bit is set, as it is here for a code of another
    // page.
    __m256i indices[256 / subset_page][2];
    for (std::size_t page = 0; page < pages; ++page) {
      for (int half = 0; half < 2; ++half) {
        const __m256i within =
            _mm256_sub_epi8(_mm256_load_si256(reinterpret_cast<__m256i*>(narrow) + half),
                            _mm256_set1_epi8(static_cast<char>(page * subset_page)));
        indices[page][half] = _mm256_adds_epu8(within, _mm256_set1_epi8(0x70));
      }
    }
    const auto* table = reinterpret_cast<const __m128i*>(tables);
    for (std::size_t column = 0; column < count; ++column) {
      __m256i found[2] = {};
      for (std::size_t page = 0; page < pages; ++page, ++table) {
        const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128(table));
        for (int half = 0; half < 2; ++half) {
          found[half] =
              _mm256_or_si256(found[half], _mm256_shuffle_epi8(entries, indices[page][half]));
        }
      }
      auto* out = reinterpret_cast<__m256i*>(bytes + column * batch_rows + first);
      for (int half = 0; half < 2; ++half) _mm256_storeu_si256(out + half, found[half]);
    }
  }
}
#endif

void subsets(const std::int32_t* codes, std::size_t units, const std::uint8_t* __restrict tables,
             std::size_t size, std::size_t count, std::uint8_t* __restrict bytes) {
  const std::size_t rows = units * unit_rows;
#ifdef __AVX2__
  if (size <= 256) return subsets_by_shuffles(codes, rows, tables, size, count, bytes);
#endif
  for (; count > 0; --count, tables += size, bytes += batch_rows) {
    for (std::size_t row = 0; row < rows; row += 8) {
      for (std::size_t step = 0; step < 8; ++step) bytes[row + step] = tables[codes[row + step]];
    }
  }
}

// Vectors have no multiplication of bytes. No index overflows its byte, so one 16-bit
// multiplication serves two rows.
void pack(const std::uint8_t* byte_columns, std::size_t units, const Digit* digits,
          std::size_t count, std::uint8_t* packed) {
  std::uint16_t sums[batch_rows / 2];
  const std::size_t pairs = units * unit_rows / 2;
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint8_t* byte_column = byte_columns + digits[index].byte_column * batch_rows;
    const std::uint16_t weight = digits[index].weight;
    for (std::size_t at = 0; at < pairs; ++at) {
      std::uint16_t pair;
      std::memcpy(&pair, byte_column + 2 * at, sizeof pair);
      sums[at] = static_cast<std::uint16_t>((index > 0 ? sums[at] : 0) + pair * weight);
    }
  }
  std::memcpy(packed, sums, 2 * pairs);
}

void look_up(const std::uint8_t* byte_columns, std::size_t units, const Digit* digits,
             std::size_t count, const std::uint16_t* __restrict table,
             std::uint16_t* __restrict entries) {
  const std::size_t rows = units * unit_rows;
  std::memset(entries, 0, rows * sizeof *entries);
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint8_t* byte_column = byte_columns + digits[index].byte_column * batch_rows;
    const std::uint16_t weight = digits[index].weight;
    for (std::size_t row = 0; row < rows; ++row) {
      entries[row] = static_cast<std::uint16_t>(entries[row] + byte_column[row] * weight);
    }
  }
  for (std::size_t row = 0; row < rows; row += 4) {
    const std::uint64_t indices = load_packed(entries + row);
    std::uint64_t found = 0;
    for (std::size_t at = 0; at < 4; ++at) {
      found |= std::uint64_t{table[unpack<std::uint16_t>(indices, at)]} << 16 * at;
    }
    std::memcpy(entries + row, &found, sizeof found);
  }
}

}  // namespace

template <>
const BatchKernels& compiled<BatchKernels, Isa::ADABOOST_ISA>() {
  static constexpr BatchKernels table{subsets, pack, look_up};
  return table;
}

}  // namespace adaboost

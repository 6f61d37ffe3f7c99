#include "kernels/prediction/batch.hpp"

#include <cstring>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Exchanges the bits of `b` under `mask` with those `shift` places higher in `a`.
template <int shift, std::uint32_t mask>
inline void exchange(std::uint32_t& a, std::uint32_t& b) {
  const std::uint32_t difference = ((a >> shift) ^ b) & mask;
  a ^= difference << shift;
  b ^= difference;
}

// Transposes 8 x 8 matrices of bits: bit k of a byte in the j-th eighth of a column changes places
// with bit j of the matching byte in the k-th eighth. Doing it twice restores the column.
void transpose(std::uint32_t* byte_columns, std::size_t count) {
  for (; count > 0; --count, byte_columns += 8 * wire_words) {
    for (std::size_t word = 0; word < wire_words; ++word) {
      std::uint32_t part[8];
      for (int j = 0; j < 8; ++j) part[j] = byte_columns[j * wire_words + word];
      for (int j = 0; j < 4; ++j) exchange<4, 0x0F0F0F0F>(part[j], part[j + 4]);
      for (int j = 0; j < 4; ++j) exchange<2, 0x33333333>(part[j + (j & 2)], part[j + (j & 2) + 2]);
      for (int j = 0; j < 4; ++j) exchange<1, 0x55555555>(part[2 * j], part[2 * j + 1]);
      for (int j = 0; j < 8; ++j) byte_columns[j * wire_words + word] = part[j];
    }
  }
}

const Gate* run(const Gate* gates, const GateRun* runs, std::size_t count, std::uint32_t* wires) {
  for (; count > 0; --count, ++runs) {
    std::uint32_t* out = wires + runs->first_out;
    for (const Gate* end = gates + runs->gates; gates != end; ++gates, out += wire_words) {
      const Gate gate = *gates;
      const std::uint32_t *test = wires + gate.test, *yes = wires + gate.yes, *no = wires + gate.no;
      std::uint32_t result[wire_words];
      for (std::size_t word = 0; word < wire_words; ++word) {
        result[word] = no[word] ^ (test[word] & (yes[word] ^ gate.flip ^ no[word]));
      }
      for (std::size_t word = 0; word < wire_words; ++word) out[word] = result[word];
    }
  }
  return gates;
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
  for (std::size_t row = 0; row < rows; row += 8) {
    for (std::size_t step = 0; step < 8; ++step) entries[row + step] = table[entries[row + step]];
  }
}

}  // namespace

template <>
const BatchKernels& compiled<BatchKernels, Isa::ADABOOST_ISA>() {
  static constexpr BatchKernels table{transpose, run, pack, look_up};
  return table;
}

}  // namespace adaboost

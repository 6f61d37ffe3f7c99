#include "kernels/prediction/leaves.hpp"

#include "platform/dispatch.hpp"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

#ifdef __AVX512F__

// The entries `index` of a table of `size` values, by shuffles.
template <int size>
inline __m512d pick(const double* table, __m512i index) {
  if constexpr (size == 16) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), index, _mm512_loadu_pd(table + 8));
  } else {
    return _mm512_mask_blend_pd(_mm512_test_epi64_mask(index, _mm512_set1_epi64(size / 2)),
                                pick<size / 2>(table, index),
                                pick<size / 2>(table + size / 2, index));
  }
}

// One output, 64 rows, and at most 32 leaves a tree: beyond that, plain loads are as fast.
inline void add_by_shuffles(const double* values, const Reached<std::uint8_t>& reached,
                            std::size_t row, double* scores) {
  __m512d sums[8];
  for (int part = 0; part < 8; ++part) sums[part] = _mm512_loadu_pd(scores + row + 8 * part);
  for (std::size_t tree = 0; tree < reached.trees; ++tree) {
    const double* table = values + reached.first_leaf[tree];
    const std::uint8_t* numbers = reached.numbers + tree * reached.pitch + row;
    const auto add = [&](auto look_up) {
      for (int part = 0; part < 8; ++part) {
        const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(numbers + 8 * part));
        sums[part] = _mm512_add_pd(sums[part], look_up(_mm512_maskz_cvtepu8_epi64(0xFF, bytes)));
      }
    };
    if (reached.first_leaf[tree + 1] - reached.first_leaf[tree] <= 16) {
      add([&](__m512i index) { return pick<16>(table, index); });
    } else {
      add([&](__m512i index) { return pick<32>(table, index); });
    }
  }
  for (int part = 0; part < 8; ++part) _mm512_storeu_pd(scores + row + 8 * part, sums[part]);
}

#endif

// Keeps rows x columns sums in registers while it passes over the trees.
template <std::size_t rows, std::size_t columns, class Number>
void add_patch(const double* values, std::size_t width, const Reached<Number>& reached,
               std::size_t first_row, double* scores) {
  scores += first_row * width;
  double sums[rows][columns];
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < columns; ++k) sums[row][k] = scores[row * width + k];
  }
  const Number* numbers = reached.numbers + first_row;
  for (std::size_t tree = 0; tree < reached.trees; ++tree) {
    const double* table = values + reached.first_leaf[tree] * width;
    for (std::size_t row = 0; row < rows; ++row) {
      const double* votes = table + numbers[tree * reached.pitch + row] * width;
      for (std::size_t k = 0; k < columns; ++k) sums[row][k] += votes[k];
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < columns; ++k) scores[row * width + k] = sums[row][k];
  }
}

template <class Number>
void add_single(const double* values, const Reached<Number>& reached, double* scores) {
  std::size_t row = 0;
#ifdef __AVX512F__
  if constexpr (sizeof(Number) == 1) {
    bool small = true;
    for (std::size_t tree = 0; tree < reached.trees; ++tree) {
      small &= reached.first_leaf[tree + 1] - reached.first_leaf[tree] <= 32;
    }
    for (; small && row + 64 <= reached.rows; row += 64) {
      add_by_shuffles(values, reached, row, scores);
    }
  }
#endif
  for (; row + 8 <= reached.rows; row += 8) add_patch<8, 1>(values, 1, reached, row, scores);
  for (; row < reached.rows; ++row) add_patch<1, 1>(values, 1, reached, row, scores);
}

// Adds the outputs from `first` on in strips of `columns`, while they last.
template <std::size_t columns, class Number>
void add_strips(const LeafTable& table, const Reached<Number>& reached, std::size_t& first,
                double* scores) {
  for (; first + columns <= table.width; first += columns) {
    const double* values = table.values + first;
    std::size_t row = 0;
    for (; row + 4 <= reached.rows; row += 4) {
      add_patch<4, columns>(values, table.width, reached, row, scores + first);
    }
    for (; row < reached.rows; ++row) {
      add_patch<1, columns>(values, table.width, reached, row, scores + first);
    }
  }
}

template <class Number>
void add_sparse(const LeafTable table, const Reached<Number> reached, double* __restrict scores) {
  // Few enough rows at a time for their scores to stay in the first cache.
  constexpr std::size_t rows_at_once = 32;
  for (std::size_t begin = 0; begin < reached.rows; begin += rows_at_once) {
    const std::size_t end =
        begin + rows_at_once < reached.rows ? begin + rows_at_once : reached.rows;
    for (std::size_t tree = 0; tree < reached.trees; ++tree) {
      const Number* numbers = reached.numbers + tree * reached.pitch;
      const std::size_t first = reached.first_leaf[tree];
      for (std::size_t row = begin; row < end; ++row) {
        const std::size_t leaf = first + numbers[row];
        double* sums = scores + row * table.width;
        if (!table.starts) {
          sums[table.outputs[leaf]] += table.values[leaf];
          continue;
        }
        for (std::size_t entry = table.starts[leaf]; entry < table.starts[leaf + 1]; ++entry) {
          sums[table.outputs[entry]] += table.values[entry];
        }
      }
    }
  }
}

template <class Number>
void add(const LeafTable& table, const Reached<Number>& reached, double* scores) {
  if (table.width == 1) return add_single(table.values, reached, scores);
  if (table.outputs) return add_sparse(table, reached, scores);
  std::size_t first = 0;
  add_strips<16>(table, reached, first, scores);
  add_strips<8>(table, reached, first, scores);
  add_strips<4>(table, reached, first, scores);
}

}  // namespace

template <>
const LeafKernels<std::uint8_t>& compiled<LeafKernels<std::uint8_t>, Isa::ADABOOST_ISA>() {
  static constexpr LeafKernels<std::uint8_t> table{add<std::uint8_t>};
  return table;
}

template <>
const LeafKernels<std::uint16_t>& compiled<LeafKernels<std::uint16_t>, Isa::ADABOOST_ISA>() {
  static constexpr LeafKernels<std::uint16_t> table{add<std::uint16_t>};
  return table;
}

template <>
const LeafKernels<std::uint32_t>& compiled<LeafKernels<std::uint32_t>, Isa::ADABOOST_ISA>() {
  static constexpr LeafKernels<std::uint32_t> table{add<std::uint32_t>};
  return table;
}

}  // namespace adaboost

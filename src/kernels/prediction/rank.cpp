// Fills the rank columns of kernels/prediction/batch.hpp, by binary searches of many values at
// once.
#include <cstring>

#include "kernels/common/category.hpp"
#include "kernels/prediction/batch.hpp"
#include "kernels/prediction/packed.hpp"
#include "kernels/prediction/prefetcher.hpp"
#include "platform/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

// One instruction set's steps for `width` binary searches side by side. A layer is all the
// thresholds at one depth of the search tree.
//
// - `pick` reads each search's threshold from a layer of `size` entries.
// - `descend` appends the result of a comparison to each search's index.
// - `store` writes the indices of four such vectors as bytes.
// - `below` counts how many of eight sorted thresholds lie below one value. `pick` slows as layers
//   grow, so this replaces the last three layers of a tree deeper than `most_depth`.
template <class T>
struct Search {
  static constexpr std::size_t width = 1, most_depth = 8;
  using Index = std::size_t;
  template <int size>
  static T pick(const T* layer, Index index) {
    return layer[index];
  }
  static Index descend(Index index, const T* value, T threshold) {
    return 2 * index + (*value > threshold);
  }
  static void store(const Index* index, std::uint8_t* bytes) {
    for (int part = 0; part < 4; ++part) bytes[part] = static_cast<std::uint8_t>(index[part]);
  }
};

#if defined(__AVX512F__)

template <>
struct Search<float> {
  static constexpr std::size_t width = 16, most_depth = 8;
  using Index = __m512i;
  template <int size>
  static __m512 pick(const float* layer, Index index) {
    if constexpr (size == 1) {
      return _mm512_set1_ps(*layer);
    } else if constexpr (size <= 16) {
      return _mm512_maskz_permutexvar_ps(0xFFFF, index, _mm512_loadu_ps(layer));
    } else if constexpr (size == 32) {
      return _mm512_permutex2var_ps(_mm512_loadu_ps(layer), index, _mm512_loadu_ps(layer + 16));
    } else {
      return _mm512_mask_blend_ps(_mm512_test_epi32_mask(index, _mm512_set1_epi32(size / 2)),
                                  pick<size / 2>(layer, index),
                                  pick<size / 2>(layer + size / 2, index));
    }
  }
  static Index descend(Index index, const float* values, __m512 thresholds) {
    const Index twice = _mm512_add_epi32(index, index);
    const __mmask16 above = _mm512_cmp_ps_mask(_mm512_loadu_ps(values), thresholds, _CMP_GT_OQ);
    return _mm512_mask_add_epi32(twice, above, twice, _mm512_set1_epi32(1));
  }
  static void store(const Index* index, std::uint8_t* bytes) {
    const Index mixed = _mm512_packus_epi16(_mm512_packus_epi32(index[0], index[1]),
                                            _mm512_packus_epi32(index[2], index[3]));
    const Index order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(bytes, _mm512_maskz_permutexvar_epi32(0xFFFF, order, mixed));
  }
};

template <>
struct Search<double> {
  static constexpr std::size_t width = 8, most_depth = 6;
  using Index = __m512i;
  template <int size>
  static __m512d pick(const double* layer, Index index) {
    if constexpr (size == 1) {
      return _mm512_set1_pd(*layer);
    } else if constexpr (size <= 8) {
      return _mm512_maskz_permutexvar_pd(0xFF, index, _mm512_loadu_pd(layer));
    } else if constexpr (size == 16) {
      return _mm512_permutex2var_pd(_mm512_loadu_pd(layer), index, _mm512_loadu_pd(layer + 8));
    } else {
      return _mm512_mask_blend_pd(_mm512_test_epi64_mask(index, _mm512_set1_epi64(size / 2)),
                                  pick<size / 2>(layer, index),
                                  pick<size / 2>(layer + size / 2, index));
    }
  }
  static Index descend(Index index, const double* values, __m512d thresholds) {
    const Index twice = _mm512_add_epi64(index, index);
    const __mmask8 above = _mm512_cmp_pd_mask(_mm512_loadu_pd(values), thresholds, _CMP_GT_OQ);
    return _mm512_mask_add_epi64(twice, above, twice, _mm512_set1_epi64(1));
  }
  static void store(const Index* index, std::uint8_t* bytes) {
    for (int part = 0; part < 4; ++part) {
      _mm_storel_epi64(reinterpret_cast<__m128i*>(bytes + 8 * part),
                       _mm512_maskz_cvtepi64_epi8(0xFF, index[part]));
    }
  }
  static int below(const double* thresholds, double value) {
    return _mm_popcnt_u32(
        _mm512_cmp_pd_mask(_mm512_set1_pd(value), _mm512_loadu_pd(thresholds), _CMP_GT_OQ));
  }
};

#elif defined(__AVX2__)

template <>
struct Search<float> {
  static constexpr std::size_t width = 8, most_depth = 6;
  using Index = __m256i;
  template <int size>
  static __m256 pick(const float* layer, Index index) {
    if constexpr (size == 1) {
      return _mm256_set1_ps(*layer);
    } else if constexpr (size <= 8) {
      return _mm256_permutevar8x32_ps(_mm256_loadu_ps(layer), index);
    } else {
      const Index upper = _mm256_slli_epi32(index, size == 16 ? 28 : 27);
      return _mm256_blendv_ps(pick<size / 2>(layer, index), pick<size / 2>(layer + size / 2, index),
                              _mm256_castsi256_ps(upper));
    }
  }
  static Index descend(Index index, const float* values, __m256 thresholds) {
    const __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(values), thresholds, _CMP_GT_OQ);
    return _mm256_sub_epi32(_mm256_add_epi32(index, index), _mm256_castps_si256(above));
  }
  static void store(const Index* index, std::uint8_t* bytes) {
    const Index mixed = _mm256_packus_epi16(_mm256_packus_epi32(index[0], index[1]),
                                            _mm256_packus_epi32(index[2], index[3]));
    const Index order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256(reinterpret_cast<Index*>(bytes), _mm256_permutevar8x32_epi32(mixed, order));
  }
  static int below(const float* thresholds, float value) {
    return _mm_popcnt_u32(_mm256_movemask_ps(
        _mm256_cmp_ps(_mm256_set1_ps(value), _mm256_loadu_ps(thresholds), _CMP_GT_OQ)));
  }
};

template <>
struct Search<double> {
  static constexpr std::size_t width = 4, most_depth = 4;
  // The shuffle moves 32-bit halves, so each half of a lane holds the index.
  using Index = __m256i;
  template <int size>
  static __m256d pick(const double* layer, Index index) {
    if constexpr (size == 1) {
      return _mm256_set1_pd(*layer);
    } else if constexpr (size <= 4) {
      const Index halves =
          _mm256_add_epi32(_mm256_add_epi32(index, index), _mm256_set1_epi64x(1LL << 32));
      return _mm256_castps_pd(
          _mm256_permutevar8x32_ps(_mm256_castpd_ps(_mm256_loadu_pd(layer)), halves));
    } else {
      const Index upper = _mm256_slli_epi32(index, size == 8 ? 29 : 28);
      return _mm256_blendv_pd(pick<size / 2>(layer, index), pick<size / 2>(layer + size / 2, index),
                              _mm256_castsi256_pd(upper));
    }
  }
  static Index descend(Index index, const double* values, __m256d thresholds) {
    const __m256d above = _mm256_cmp_pd(_mm256_loadu_pd(values), thresholds, _CMP_GT_OQ);
    return _mm256_sub_epi32(_mm256_add_epi32(index, index), _mm256_castpd_si256(above));
  }
  static void store(const Index* index, std::uint8_t* bytes) {
    // Each index is there twice, as it is in its lane.
    const Index mixed = _mm256_packus_epi16(_mm256_packus_epi32(index[0], index[1]),
                                            _mm256_packus_epi32(index[2], index[3]));
    const Index pairs = _mm256_and_si256(
        _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)),
        _mm256_set1_epi16(0xFF));
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(bytes),
        _mm_packus_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1)));
  }
  static int below(const double* thresholds, double value) {
    const auto above = [&](int first) {
      return _mm256_castpd_ps(
          _mm256_cmp_pd(_mm256_set1_pd(value), _mm256_loadu_pd(thresholds + first), _CMP_GT_OQ));
    };
    return _mm_popcnt_u32(_mm256_movemask_ps(_mm256_blend_ps(above(0), above(4), 0xAA)));
  }
};

#endif

// NaN is above no threshold, so it gets the byte 0.
template <class T, std::size_t depth>
void rank_column(const T* column, std::size_t group_stride, std::size_t units,
                 const T* __restrict thresholds, std::uint8_t* __restrict bytes) {
  using S = Search<T>;
  constexpr std::size_t layers = depth > S::most_depth ? depth - 3 : depth;
  // Enough independent searches to hide the latency of each.
  constexpr std::size_t interleaved = S::width == 16 ? 4 : 8, step = interleaved * S::width;
  for (std::size_t row = 0; row < units * unit_rows; row += step) {
    const T* first = column + row / group_rows * group_stride + row % group_rows;
    const auto values = [&](std::size_t part) {
      return first + part * S::width / group_rows * group_stride + part * S::width % group_rows;
    };
    typename S::Index index[interleaved];
    for (auto& each : index) each = typename S::Index{};
    const auto layer = [&]<int size>() {
      if constexpr (size < 1 << layers) {
        for (std::size_t part = 0; part < interleaved; ++part) {
          index[part] = S::descend(index[part], values(part),
                                   S::template pick<size>(thresholds + size - 1, index[part]));
        }
      }
    };
    [&]<int... sizes>() {
      (layer.template operator()<sizes>(), ...);
    }.template operator()<1, 2, 4, 8, 16, 32, 64, 128>();
    for (std::size_t part = 0; part < interleaved; part += 4) {
      S::store(index + part, bytes + row + part * S::width);
    }
  }
  if constexpr (layers < depth) {
    const T* sorted = thresholds + (1 << depth);
    for (std::size_t group = 0; group < units * unit_rows / group_rows; ++group) {
      for (std::size_t row = 0; row < group_rows; ++row) {
        std::uint8_t& byte = bytes[group * group_rows + row];
        const std::size_t first = 8 * std::size_t{byte};
        byte = static_cast<std::uint8_t>(
            first + S::below(sorted + first, column[group * group_stride + row]));
      }
    }
  }
}

// How many of low_digits sorted thresholds lie below a value. The last of them never does.
template <class T>
inline int low_digit(const T* thresholds, T value) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == sizeof(float)) {
    return _mm_popcnt_u32(
        _mm512_cmp_ps_mask(_mm512_set1_ps(value), _mm512_loadu_ps(thresholds), _CMP_GT_OQ));
  } else {
    const auto above = [&](int first) {
      return _mm512_cmp_pd_mask(_mm512_set1_pd(value), _mm512_loadu_pd(thresholds + first),
                                _CMP_GT_OQ);
    };
    return _mm_popcnt_u32(_mm512_kunpackb(above(8), above(0)));
  }
#elif defined(__AVX2__)
  return Search<T>::below(thresholds, value) + Search<T>::below(thresholds + 8, value);
#else
  const int first =
      4 * ((value > thresholds[3]) + (value > thresholds[7]) + (value > thresholds[11]));
  const T* rest = thresholds + first;
  return first + (value > rest[0]) + (value > rest[1]) + (value > rest[2]);
#endif
}

template <class T>
void rank_low_digits(const T* column, std::size_t group_stride, std::size_t units,
                     const T* __restrict thresholds, std::uint8_t* __restrict bytes) {
  const std::uint8_t* high = bytes - batch_rows;
  for (std::size_t first = 0; first < units * unit_rows; first += group_rows) {
    for (std::size_t row = 0; row < group_rows; row += 8) {
      const std::uint64_t highs = load_packed(high + first + row);
      std::uint64_t lows = 0;
      for (std::size_t at = 0; at < 8; ++at) {
        const T* some = thresholds + unpack<std::uint8_t>(highs, at) * low_digits;
        lows |= static_cast<std::uint64_t>(low_digit(some, column[row + at])) << 8 * at;
      }
      std::memcpy(bytes + first + row, &lows, sizeof lows);
    }
    column += group_stride;
  }
}

template <class T>
void mark_missing(const T* __restrict column, std::size_t group_stride, std::size_t units,
                  std::uint8_t missing, std::uint8_t* __restrict bytes) {
  for (; units > 0; --units, bytes += unit_rows) {
    T values[unit_rows];
    for (std::size_t row = 0; row < unit_rows; row += group_rows, column += group_stride) {
      std::memcpy(values + row, column, group_rows * sizeof(T));
    }
    for (std::size_t row = 0; row < unit_rows; ++row) {
      bytes[row] |= values[row] == values[row] ? 0 : missing;
    }
  }
}

template <class T>
void rank(const T* tile, std::size_t first_position, std::size_t positions, std::size_t units,
          bool has_missing, const RankColumn* byte_columns, std::size_t count, const T* thresholds,
          Upcoming upcoming, std::uint8_t* bytes) {
  static constexpr decltype(&rank_column<T, 1>) by_depth[] = {
      rank_low_digits<T>, rank_column<T, 1>, rank_column<T, 2>,
      rank_column<T, 3>,  rank_column<T, 4>, rank_column<T, 5>,
      rank_column<T, 6>,  rank_column<T, 7>, rank_column<T, 8>};
  Prefetcher prefetcher(upcoming, count);
  for (const RankColumn* byte_column = byte_columns; byte_column != byte_columns + count;
       ++byte_column, bytes += batch_rows) {
    prefetcher.step();
    const T* column = tile + (byte_column->offset - first_position * group_rows);
    by_depth[byte_column->depth](column, positions * group_rows, units,
                                 thresholds + byte_column->first_threshold, bytes);
    if (has_missing && byte_column->depth > 0) {
      mark_missing(column, positions * group_rows, units, byte_column->missing, bytes);
    }
  }
}

template <class T>
void encode(const T* column, std::size_t positions, std::size_t units, std::int32_t other,
            std::int32_t* codes) {
  T values[batch_rows];
  const std::size_t rows = units * unit_rows;
  for (std::size_t row = 0; row < rows; row += group_rows) {
    std::memcpy(values + row, column + row * positions, group_rows * sizeof(T));
  }
  for (std::size_t row = 0; row < rows; ++row) codes[row] = code_of(values[row], other);
}

}  // namespace

template <>
const RankKernels<float>& compiled<RankKernels<float>, Isa::ADABOOST_ISA>() {
  static constexpr RankKernels<float> table{rank<float>, encode<float>};
  return table;
}

template <>
const RankKernels<double>& compiled<RankKernels<double>, Isa::ADABOOST_ISA>() {
  static constexpr RankKernels<double> table{rank<double>, encode<double>};
  return table;
}

}  // namespace adaboost

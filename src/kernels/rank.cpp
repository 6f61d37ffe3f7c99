// Binary search of many values at once: the numeric planes of kernels/sweep.hpp.
#include <cstring>

#include "kernels/sweep.hpp"
#include "kernels/tile.hpp"
#include "platform/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

// `width` searches side by side. `pick` reads each one's threshold from a level of `size` entries,
// `descend` appends a comparison to its index, and `store` writes the bytes.
template <class T>
struct Search {
  static constexpr std::size_t width = 1;
  using Index = std::size_t;
  template <int size>
  static T pick(const T* level, Index index) {
    return level[index];
  }
  static Index descend(Index index, const T* value, T threshold) {
    return 2 * index + (*value > threshold);
  }
  static void store(Index index, const T* value, std::uint8_t missing, std::uint8_t* byte) {
    *byte = *value == *value ? static_cast<std::uint8_t>(index) : missing;
  }
};

#if defined(__AVX512F__)

template <>
struct Search<float> {
  static constexpr std::size_t width = 16;
  using Index = __m512i;
  template <int size>
  static __m512 pick(const float* level, Index index) {
    if constexpr (size == 1) {
      return _mm512_set1_ps(*level);
    } else if constexpr (size <= 16) {
      return _mm512_maskz_permutexvar_ps(0xFFFF, index, _mm512_loadu_ps(level));
    } else if constexpr (size == 32) {
      return _mm512_permutex2var_ps(_mm512_loadu_ps(level), index, _mm512_loadu_ps(level + 16));
    } else {
      return _mm512_mask_blend_ps(_mm512_test_epi32_mask(index, _mm512_set1_epi32(size / 2)),
                                  pick<size / 2>(level, index),
                                  pick<size / 2>(level + size / 2, index));
    }
  }
  static Index descend(Index index, const float* values, __m512 thresholds) {
    const Index twice = _mm512_add_epi32(index, index);
    const __mmask16 above = _mm512_cmp_ps_mask(_mm512_loadu_ps(values), thresholds, _CMP_GT_OQ);
    return _mm512_mask_add_epi32(twice, above, twice, _mm512_set1_epi32(1));
  }
  static void store(Index index, const float* values, std::uint8_t missing, std::uint8_t* bytes) {
    const __m512 x = _mm512_loadu_ps(values);
    index = _mm512_mask_set1_epi32(index, _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q), missing);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm512_maskz_cvtepi32_epi8(0xFFFF, index));
  }
};

template <>
struct Search<double> {
  static constexpr std::size_t width = 8;
  using Index = __m512i;
  template <int size>
  static __m512d pick(const double* level, Index index) {
    if constexpr (size == 1) {
      return _mm512_set1_pd(*level);
    } else if constexpr (size <= 8) {
      return _mm512_maskz_permutexvar_pd(0xFF, index, _mm512_loadu_pd(level));
    } else if constexpr (size == 16) {
      return _mm512_permutex2var_pd(_mm512_loadu_pd(level), index, _mm512_loadu_pd(level + 8));
    } else {
      return _mm512_mask_blend_pd(_mm512_test_epi64_mask(index, _mm512_set1_epi64(size / 2)),
                                  pick<size / 2>(level, index),
                                  pick<size / 2>(level + size / 2, index));
    }
  }
  static Index descend(Index index, const double* values, __m512d thresholds) {
    const Index twice = _mm512_add_epi64(index, index);
    const __mmask8 above = _mm512_cmp_pd_mask(_mm512_loadu_pd(values), thresholds, _CMP_GT_OQ);
    return _mm512_mask_add_epi64(twice, above, twice, _mm512_set1_epi64(1));
  }
  static void store(Index index, const double* values, std::uint8_t missing, std::uint8_t* bytes) {
    const __m512d x = _mm512_loadu_pd(values);
    index = _mm512_mask_set1_epi64(index, _mm512_cmp_pd_mask(x, x, _CMP_UNORD_Q), missing);
    _mm_storel_epi64(reinterpret_cast<__m128i*>(bytes), _mm512_maskz_cvtepi64_epi8(0xFF, index));
  }
};

#elif defined(__AVX2__)

template <>
struct Search<float> {
  static constexpr std::size_t width = 8;
  using Index = __m256i;
  template <int size>
  static __m256 pick(const float* level, Index index) {
    if constexpr (size == 1) {
      return _mm256_set1_ps(*level);
    } else if constexpr (size <= 8) {
      return _mm256_permutevar8x32_ps(_mm256_loadu_ps(level), index);
    } else if constexpr (size <= 64) {
      const Index upper = _mm256_slli_epi32(index, size == 16 ? 28 : size == 32 ? 27 : 26);
      return _mm256_blendv_ps(pick<size / 2>(level, index), pick<size / 2>(level + size / 2, index),
                              _mm256_castsi256_ps(upper));
    } else {
      return _mm256_i32gather_ps(level, index, 4);
    }
  }
  static Index descend(Index index, const float* values, __m256 thresholds) {
    const __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(values), thresholds, _CMP_GT_OQ);
    return _mm256_sub_epi32(_mm256_add_epi32(index, index), _mm256_castps_si256(above));
  }
  static void store(Index index, const float* values, std::uint8_t missing, std::uint8_t* bytes) {
    // NaN is above no threshold, so its index is 0.
    const __m256 x = _mm256_loadu_ps(values);
    const Index is_nan = _mm256_castps_si256(_mm256_cmp_ps(x, x, _CMP_UNORD_Q));
    index = _mm256_or_si256(index, _mm256_and_si256(is_nan, _mm256_set1_epi32(missing)));
    const __m128i words =
        _mm_packus_epi32(_mm256_castsi256_si128(index), _mm256_extracti128_si256(index, 1));
    _mm_storel_epi64(reinterpret_cast<__m128i*>(bytes), _mm_packus_epi16(words, words));
  }
};

template <>
struct Search<double> {
  static constexpr std::size_t width = 4;
  // The shuffle moves 32-bit halves, so each half of a lane holds the index.
  using Index = __m256i;
  template <int size>
  static __m256d pick(const double* level, Index index) {
    if constexpr (size == 1) {
      return _mm256_set1_pd(*level);
    } else if constexpr (size <= 4) {
      const Index halves =
          _mm256_add_epi32(_mm256_add_epi32(index, index), _mm256_set1_epi64x(1LL << 32));
      return _mm256_castps_pd(
          _mm256_permutevar8x32_ps(_mm256_castpd_ps(_mm256_loadu_pd(level)), halves));
    } else if constexpr (size <= 16) {
      const Index upper = _mm256_slli_epi32(index, size == 8 ? 29 : 28);
      return _mm256_blendv_pd(pick<size / 2>(level, index), pick<size / 2>(level + size / 2, index),
                              _mm256_castsi256_pd(upper));
    } else {
      return _mm256_i64gather_pd(level, _mm256_srli_epi64(index, 32), 8);
    }
  }
  static Index descend(Index index, const double* values, __m256d thresholds) {
    const __m256d above = _mm256_cmp_pd(_mm256_loadu_pd(values), thresholds, _CMP_GT_OQ);
    return _mm256_sub_epi32(_mm256_add_epi32(index, index), _mm256_castpd_si256(above));
  }
  static void store(Index index, const double* values, std::uint8_t missing, std::uint8_t* bytes) {
    const __m256d x = _mm256_loadu_pd(values);
    const Index is_nan = _mm256_castpd_si256(_mm256_cmp_pd(x, x, _CMP_UNORD_Q));
    index = _mm256_or_si256(index, _mm256_and_si256(is_nan, _mm256_set1_epi32(missing)));
    const __m128i low = _mm256_castsi256_si128(
        _mm256_permutevar8x32_epi32(index, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0)));
    const int packed = _mm_cvtsi128_si32(_mm_shuffle_epi8(low, _mm_set1_epi32(0x0C080400)));
    std::memcpy(bytes, &packed, sizeof packed);
  }
};

#endif

template <class T, int depth>
void rank_plane(const T* slot, std::size_t group_stride, std::size_t units,
                const T* __restrict thresholds, std::uint8_t missing,
                std::uint8_t* __restrict bytes) {
  using S = Search<T>;
  // Enough independent searches to hide the latency of each.
  constexpr std::size_t abreast = S::width == 16 ? 4 : 8, step = abreast * S::width;
  for (std::size_t row = 0; row < units * sweep_unit; row += step) {
    const T* first = slot + row / group_rows * group_stride + row % group_rows;
    const auto values = [&](std::size_t part) {
      return first + part * S::width / group_rows * group_stride + part * S::width % group_rows;
    };
    typename S::Index index[abreast];
    for (auto& each : index) each = typename S::Index{};
    const auto level = [&]<int size>() {
      if constexpr (size < 1 << depth) {
        for (std::size_t part = 0; part < abreast; ++part) {
          index[part] = S::descend(index[part], values(part),
                                   S::template pick<size>(thresholds + size - 1, index[part]));
        }
      }
    };
    [&]<int... sizes>() {
      (level.template operator()<sizes>(), ...);
    }.template operator()<1, 2, 4, 8, 16, 32, 64, 128>();
    for (std::size_t part = 0; part < abreast; ++part) {
      S::store(index[part], values(part), missing, bytes + row + part * S::width);
    }
  }
}

template <class T>
void rank(const T* tile, std::size_t slots, std::size_t units, const RankPlane* planes,
          std::size_t count, const T* thresholds, std::uint8_t* bytes) {
  static constexpr decltype(&rank_plane<T, 1>) by_depth[] = {
      rank_plane<T, 1>, rank_plane<T, 2>, rank_plane<T, 3>, rank_plane<T, 4>,
      rank_plane<T, 5>, rank_plane<T, 6>, rank_plane<T, 7>, rank_plane<T, 8>};
  for (std::size_t index = 0; index < count; ++index) {
    const RankPlane& plane = planes[index];
    by_depth[plane.depth - 1](tile + plane.offset, slots * group_rows, units,
                              thresholds + plane.first_threshold, plane.missing,
                              bytes + index * sweep_rows);
  }
}

template <class T>
void encode(const T* slot, std::size_t slots, std::size_t units, std::int32_t other,
            std::int32_t* codes) {
  T values[sweep_rows];
  const std::size_t rows = units * sweep_unit;
  for (std::size_t row = 0; row < rows; row += group_rows) {
    std::memcpy(values + row, slot + row * slots, group_rows * sizeof(T));
  }
  const auto limit = static_cast<T>(other);
  for (std::size_t row = 0; row < rows; ++row) {
    const T value = (values[row] >= 0) & (values[row] < limit) ? values[row] : limit;
    const auto code = static_cast<std::int32_t>(value);
    codes[row] = static_cast<T>(code) == value ? code : other;
  }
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

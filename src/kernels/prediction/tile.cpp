#include "kernels/prediction/tile.hpp"

#include <cstring>
#include <type_traits>

#include "kernels/prediction/prefetcher.hpp"
#include "platform/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

template <class T>
bool has_nan(const T* values, std::size_t count) {
  std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t> found = 0;
  for (std::size_t i = 0; i < count; ++i) found |= values[i] == values[i] ? 0 : -1;
  return found != 0;
}

// `transpose` copies one window of several rows, as many as `sums` has entries, into the tile. It
// loads one row into each 16 bytes of a vector, and then shuffles within those. It also adds the
// values to `sums`, which cheaply detects NaN and infinity: either leaves a sum that is not finite.
#ifdef __AVX512F__

// The windows of four rows that lie `gap` bytes apart.
inline __m512 four_rows(const void* first, std::ptrdiff_t gap) {
  const auto row = [&](int index) {
    return _mm_loadu_ps(
        reinterpret_cast<const float*>(static_cast<const char*>(first) + index * gap));
  };
  const __m512 two = _mm512_insertf32x4(_mm512_zextps128_ps512(row(0)), row(1), 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(two, row(2), 2), row(3), 3);
}

inline void transpose(const float* from, std::ptrdiff_t stride, const Window& window, float* to,
                      float (&sums)[16]) {
  const auto rows = [&](int row) { return four_rows(from + row * stride, 16 * stride); };
  const __m512 a = rows(0), b = rows(1), c = rows(2), d = rows(3);
  _mm512_storeu_ps(sums, _mm512_add_ps(_mm512_loadu_ps(sums),
                                       _mm512_add_ps(_mm512_add_ps(a, b), _mm512_add_ps(c, d))));
  const __m512 ab_low = _mm512_shuffle_ps(a, b, 0x44), ab_high = _mm512_shuffle_ps(a, b, 0xEE);
  const __m512 cd_low = _mm512_shuffle_ps(c, d, 0x44), cd_high = _mm512_shuffle_ps(c, d, 0xEE);
  _mm512_storeu_ps(to + window.positions[0] * group_rows, _mm512_shuffle_ps(ab_low, cd_low, 0x88));
  _mm512_storeu_ps(to + window.positions[1] * group_rows, _mm512_shuffle_ps(ab_low, cd_low, 0xDD));
  _mm512_storeu_ps(to + window.positions[2] * group_rows,
                   _mm512_shuffle_ps(ab_high, cd_high, 0x88));
  _mm512_storeu_ps(to + window.positions[3] * group_rows,
                   _mm512_shuffle_ps(ab_high, cd_high, 0xDD));
}

inline void transpose(const double* from, std::ptrdiff_t stride, const Window& window, double* to,
                      double (&sums)[16]) {
  for (int row = 0; row < 16; row += 8) {
    const __m512d a = _mm512_castps_pd(four_rows(from + row * stride, 16 * stride));
    const __m512d b = _mm512_castps_pd(four_rows(from + (row + 1) * stride, 16 * stride));
    _mm512_storeu_pd(sums + row, _mm512_add_pd(_mm512_loadu_pd(sums + row), _mm512_add_pd(a, b)));
    _mm512_storeu_pd(to + window.positions[0] * group_rows + row,
                     _mm512_maskz_unpacklo_pd(0xFF, a, b));
    _mm512_storeu_pd(to + window.positions[1] * group_rows + row,
                     _mm512_maskz_unpackhi_pd(0xFF, a, b));
  }
}

#endif

#ifdef __AVX2__

inline void transpose(const float* from, std::ptrdiff_t stride, const Window& window, float* to,
                      float (&sums)[8]) {
  const auto pair = [&](int row) {
    return _mm256_loadu2_m128(from + (row + 4) * stride, from + row * stride);
  };
  const __m256 a = pair(0), b = pair(1), c = pair(2), d = pair(3);
  _mm256_storeu_ps(sums, _mm256_add_ps(_mm256_loadu_ps(sums),
                                       _mm256_add_ps(_mm256_add_ps(a, b), _mm256_add_ps(c, d))));
  const __m256 ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
  const __m256 cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
  _mm256_storeu_ps(to + window.positions[0] * group_rows, _mm256_shuffle_ps(ab_low, cd_low, 0x44));
  _mm256_storeu_ps(to + window.positions[1] * group_rows, _mm256_shuffle_ps(ab_low, cd_low, 0xEE));
  _mm256_storeu_ps(to + window.positions[2] * group_rows,
                   _mm256_shuffle_ps(ab_high, cd_high, 0x44));
  _mm256_storeu_ps(to + window.positions[3] * group_rows,
                   _mm256_shuffle_ps(ab_high, cd_high, 0xEE));
}

inline void transpose(const double* from, std::ptrdiff_t stride, const Window& window, double* to,
                      double (&sums)[8]) {
  for (int row = 0; row < 8; row += 4) {
    const __m256d a = _mm256_loadu2_m128d(from + (row + 2) * stride, from + row * stride);
    const __m256d b = _mm256_loadu2_m128d(from + (row + 3) * stride, from + (row + 1) * stride);
    _mm256_storeu_pd(sums + row, _mm256_add_pd(_mm256_loadu_pd(sums + row), _mm256_add_pd(a, b)));
    _mm256_storeu_pd(to + window.positions[0] * group_rows + row, _mm256_unpacklo_pd(a, b));
    _mm256_storeu_pd(to + window.positions[1] * group_rows + row, _mm256_unpackhi_pd(a, b));
  }
}

#else

template <class T>
void transpose(const T* __restrict from, std::ptrdiff_t stride, const Window& window,
               T* __restrict to, T (&sums)[8]) {
  for (std::size_t column = 0; column < window_bytes / sizeof(T); ++column) {
    T* values = to + window.positions[column] * group_rows;
    for (std::ptrdiff_t row = 0; row < 8; ++row) {
      values[row] = (from + row * stride)[column];
      sums[row] += values[row];
    }
  }
}

#endif

template <std::size_t rows_at_once, class T>
bool transpose_all(const T* first_row, std::ptrdiff_t row_stride, std::size_t groups,
                   const Window* windows, std::size_t window_count, std::size_t positions,
                   Upcoming upcoming, T* tile) {
  Prefetcher prefetcher(upcoming, groups * group_rows / rows_at_once * window_count);
  T sums[rows_at_once] = {};
  for (std::size_t row = 0; row < groups * group_rows; row += rows_at_once) {
    const T* from = first_row + static_cast<std::ptrdiff_t>(row) * row_stride;
    T* to = tile + tile_offset(row, positions);
    for (std::size_t index = 0; index < window_count; ++index) {
      prefetcher.step();
      const Window window = windows[index];
      transpose(from + window.column, row_stride, window, to, sums);
    }
  }
  bool finite = true;
  for (const T sum : sums) finite &= sum - sum == 0;
  return finite;
}

template <class T>
bool from_rows(const T* first_row, std::ptrdiff_t row_stride, std::size_t groups,
               const Window* windows, std::size_t window_count, std::size_t positions,
               Upcoming upcoming, T* tile) {
  auto method = transpose_all<8, T>;
#ifdef __AVX512F__
  // Rows that lie whole pages apart share a set of the first cache, which does not hold 16 lines.
  if (row_stride * sizeof(T) % 4096 != 0) method = transpose_all<16, T>;
#endif
  return method(first_row, row_stride, groups, windows, window_count, positions, upcoming, tile);
}

template <class T>
void from_columns(const T* first_row, std::ptrdiff_t column_stride, std::size_t groups,
                  const std::int32_t* columns, std::size_t positions, T* tile) {
  for (std::size_t position = 0; position < positions; ++position) {
    const T* from = first_row + columns[position] * column_stride;
    for (std::size_t group = 0; group < groups; ++group, from += group_rows) {
      std::memcpy(tile + (group * positions + position) * group_rows, from, group_rows * sizeof(T));
      // Prefetch the next tile's rows: the processor cannot follow so many columns by itself.
      for (std::size_t line = 0; line < group_rows * sizeof(T); line += cache_line_bytes) {
        prefetch<Cache::second>(from, groups * group_rows * sizeof(T) + line);
      }
    }
  }
}

// Going down a column keeps the processor from fetching the lines between the wanted ones, as it
// does along a row. That takes half the time for 26 columns of 500.
template <class T>
void gather(const T* first_row, std::ptrdiff_t row_stride, std::ptrdiff_t column_stride,
            std::size_t groups, const std::int32_t* columns, std::size_t positions,
            T* __restrict tile) {
  const std::ptrdiff_t next_group = row_stride * std::ptrdiff_t{group_rows * sizeof(T)};
  for (std::size_t group = 0; group < groups; ++group) {
    const T* rows = first_row + static_cast<std::ptrdiff_t>(group * group_rows) * row_stride;
    for (std::size_t position = 0; position < positions; ++position, tile += group_rows) {
      for (std::ptrdiff_t row = 0; row < std::ptrdiff_t{group_rows}; ++row) {
        const T* value = rows + columns[position] * column_stride + row * row_stride;
        prefetch(value, next_group);
        tile[row] = *value;
      }
    }
  }
}

template <class T>
constexpr TileKernels<T> table{has_nan<T>, from_rows<T>, from_columns<T>, gather<T>};

}  // namespace

template <>
const TileKernels<float>& compiled<TileKernels<float>, Isa::ADABOOST_ISA>() {
  return table<float>;
}

template <>
const TileKernels<double>& compiled<TileKernels<double>, Isa::ADABOOST_ISA>() {
  return table<double>;
}

}  // namespace adaboost

#include "kernels/tile.hpp"

#include <cstring>
#include <type_traits>

#include "platform/dispatch.hpp"
#include "platform/prefetch.hpp"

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

#ifdef __AVX2__

// Each transposes a window of half a group, two rows to a vector and then within its halves, and
// adds its values to `sums`.
inline void transpose(const float* from, std::ptrdiff_t stride, const Window& window, float* to,
                      float* sums) {
  const auto pair = [&](int row) {
    return _mm256_loadu2_m128(from + (row + 4) * stride, from + row * stride);
  };
  const __m256 a = pair(0), b = pair(1), c = pair(2), d = pair(3);
  _mm256_storeu_ps(sums, _mm256_add_ps(_mm256_loadu_ps(sums),
                                       _mm256_add_ps(_mm256_add_ps(a, b), _mm256_add_ps(c, d))));
  const __m256 ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
  const __m256 cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
  _mm256_storeu_ps(to + window.slots[0] * group_rows, _mm256_shuffle_ps(ab_low, cd_low, 0x44));
  _mm256_storeu_ps(to + window.slots[1] * group_rows, _mm256_shuffle_ps(ab_low, cd_low, 0xEE));
  _mm256_storeu_ps(to + window.slots[2] * group_rows, _mm256_shuffle_ps(ab_high, cd_high, 0x44));
  _mm256_storeu_ps(to + window.slots[3] * group_rows, _mm256_shuffle_ps(ab_high, cd_high, 0xEE));
}

inline void transpose(const double* from, std::ptrdiff_t stride, const Window& window, double* to,
                      double* sums) {
  for (int row = 0; row < 8; row += 4) {
    const __m256d a = _mm256_loadu2_m128d(from + (row + 2) * stride, from + row * stride);
    const __m256d b = _mm256_loadu2_m128d(from + (row + 3) * stride, from + (row + 1) * stride);
    _mm256_storeu_pd(sums + row, _mm256_add_pd(_mm256_loadu_pd(sums + row), _mm256_add_pd(a, b)));
    _mm256_storeu_pd(to + window.slots[0] * group_rows + row, _mm256_unpacklo_pd(a, b));
    _mm256_storeu_pd(to + window.slots[1] * group_rows + row, _mm256_unpackhi_pd(a, b));
  }
}

#else

template <class T>
void transpose(const T* __restrict from, std::ptrdiff_t stride, const Window& window,
               T* __restrict to, T* __restrict sums) {
  for (std::size_t column = 0; column < window_bytes / sizeof(T); ++column) {
    T* slot = to + window.slots[column] * group_rows;
    for (std::ptrdiff_t row = 0; row < 8; ++row) {
      slot[row] = (from + row * stride)[column];
      sums[row] += slot[row];
    }
  }
}

#endif

template <class T>
bool from_rows(const T* first_row, std::ptrdiff_t row_stride, std::size_t groups,
               const Window* windows, std::size_t window_count, std::size_t slots, T* tile) {
  T sums[8] = {};
  for (std::size_t half = 0; half < 2 * groups; ++half) {
    const T* from = first_row + static_cast<std::ptrdiff_t>(half * 8) * row_stride;
    T* to = tile + half / 2 * slots * group_rows + half % 2 * 8;
    std::ptrdiff_t ahead = 16 * static_cast<std::ptrdiff_t>(groups * sizeof(T)) * row_stride;
    for (std::size_t index = 0; index < window_count; ++index) {
      // The next tile's rows arrive while these are worked on. A window is two cache lines. The
      // first cache cannot hold two tiles, and asking it to is a third slower.
      for (int line = 0; line < 2; ++line, ahead += 64) prefetch<Cache::second>(from, ahead);
      const Window window = windows[index];
      transpose(from + window.column, row_stride, window, to, sums);
    }
  }
  bool finite = true;
  for (const T sum : sums) finite &= sum - sum == 0;
  return finite;
}

template <class T>
void from_columns(const T* first_row, std::ptrdiff_t column_stride, std::size_t groups,
                  const std::int32_t* columns, std::size_t slots, T* tile) {
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const T* from = first_row + columns[slot] * column_stride;
    for (std::size_t group = 0; group < groups; ++group, from += group_rows) {
      std::memcpy(tile + (group * slots + slot) * group_rows, from, group_rows * sizeof(T));
      // The next tile's rows: there are more columns than the processor follows by itself.
      for (std::size_t line = 0; line < group_rows * sizeof(T); line += 64) {
        prefetch<Cache::second>(from, groups * group_rows * sizeof(T) + line);
      }
    }
  }
}

template <class T>
constexpr TileKernels<T> table{has_nan<T>, from_rows<T>, from_columns<T>};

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

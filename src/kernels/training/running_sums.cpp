#include "kernels/training/running_sums.hpp"

#include "kernels/training/amounts.hpp"
#include "platform/dispatch.hpp"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

#ifdef __AVX512F__
inline __m512i load_some(const int64_t* cells, size_t first, size_t count) {
  const auto left = static_cast<unsigned>(count > first + 8 ? 8
                                          : count > first   ? count - first
                                                            : 0);
  return _mm512_maskz_loadu_epi64(static_cast<__mmask8>((1u << left) - 1), cells + first);
}

// The sum of each of eight vectors.
template <class Load>
inline __m512i sum_each(Load load) {
  const auto pairs = [&](size_t i) {
    const __m512i a = load(i), b = load(i + 1);
    return _mm512_add_epi64(_mm512_maskz_unpacklo_epi64(0xFF, a, b),
                            _mm512_maskz_unpackhi_epi64(0xFF, a, b));
  };
  const auto fold = [](__m512i a, __m512i b) {
    return _mm512_add_epi64(_mm512_maskz_shuffle_i64x2(0xFF, a, b, 0x88),
                            _mm512_maskz_shuffle_i64x2(0xFF, a, b, 0xDD));
  };
  return fold(fold(pairs(0), pairs(2)), fold(pairs(4), pairs(6)));
}

// Stores `carry` plus the running sums of eight numbers, and adds them all to `carry`.
inline void store_running(__m512i part, __m512i& carry, int64_t* sums) {
  const __m512i zero = _mm512_setzero_si512(), last = _mm512_set1_epi64(7);
  part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 7));
  part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 6));
  part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 4));
  _mm512_storeu_si512(sums, _mm512_add_epi64(part, carry));
  carry = _mm512_add_epi64(carry, _mm512_maskz_permutexvar_epi64(0xFF, last, part));
}

// Of two channels that lie side by side, a cell at a time.
inline void run_along_pairs(const RunningSums& job) {
  const __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
  const __m512i odd = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
  __m512i first = _mm512_set1_epi64(job.start[0]), second = _mm512_set1_epi64(job.start[1]);
  const int64_t* cells = job.cells;
  int64_t* sums = job.sums + 1;
  for (size_t i = 0, count = 2 * job.count, pitch = job.pitch; i < count; i += 16, sums += 8) {
    const bool is_whole = i + 16 <= count;
    const __m512i low = is_whole ? _mm512_loadu_si512(cells + i) : load_some(cells, i, count);
    const __m512i high =
        is_whole ? _mm512_loadu_si512(cells + i + 8) : load_some(cells, i + 8, count);
    store_running(_mm512_permutex2var_epi64(low, even, high), first, sums);
    store_running(_mm512_permutex2var_epi64(low, odd, high), second, sums + pitch);
  }
}

template <size_t group>
inline void run_along(const int64_t* cells, size_t count, int64_t sum, int64_t* sums) {
  __m512i carry = _mm512_set1_epi64(sum);
  for (size_t i = 0; i < count; i += 8 * group, sums += 8) {
    __m512i part;
    if constexpr (group == 1) {
      part = load_some(cells, i, count);
    } else if (i + 64 <= count) {
      part = sum_each([&](size_t j) { return _mm512_loadu_si512(cells + i + 8 * j); });
    } else {
      part = sum_each([&](size_t j) { return load_some(cells, i + 8 * j, count); });
    }
    store_running(part, carry, sums);
  }
}
#else
template <size_t group>
inline void run_along(const int64_t* cells, size_t count, int64_t sum, int64_t* sums) {
  for (; count >= group; count -= group, cells += group) {
    int64_t part = 0;
    for (size_t i = 0; i < group; ++i) part += cells[i];
    *sums++ = sum += part;
  }
  for (size_t i = 0; i < count; ++i) *sums = sum += cells[i];
}
#endif

// Of the `width` channels from `first` on, which lie side by side.
template <size_t group, size_t width>
inline void run_across(const RunningSums& job, size_t first, Size<width>) {
  const size_t used = job.channels - first < width ? job.channels - first : width;
  const size_t stride = job.stride, pitch = job.pitch;
  const int64_t* cells = job.cells + first;
  int64_t* sums = job.sums + first * pitch + 1;
  int64_t sum[width] = {};
  for (size_t k = 0; k < used; ++k) sum[k] = job.start[first + k];
  for (size_t left = job.count; left > 0; ++sums) {
    const auto take = [&](size_t size) {
      for (size_t i = 0; i < size; ++i, cells += stride) add(sum, cells, Size<width>{});
      left -= size;
    };
    left >= group ? take(group) : take(left);
    for (size_t k = 0; k < width; ++k) {
      if (k < used) sums[k * pitch] = sum[k];
    }
  }
}

template <size_t group>
void run(const RunningSums& job) {
#ifdef __AVX512F__
  if (job.stride == 2 && group == 1) return run_along_pairs(job);
#endif
  if (job.stride == 2) return run_across<group>(job, 0, Size<2>{});
  if (job.stride == 4) return run_across<group>(job, 0, Size<4>{});
  for (size_t k = 0; job.stride > 1 && k < job.channels; k += 8)
    run_across<group>(job, k, Size<8>{});
  for (size_t k = 0; job.stride == 1 && k < job.channels; ++k) {
    run_along<group>(job.cells + job.layers[k] * job.layer_step, job.count, job.start[k],
                     job.sums + k * job.pitch + 1);
  }
}

void running_sums(const RunningSums& job) {
  for (size_t k = 0; k < job.channels; ++k) job.sums[k * job.pitch] = job.start[k];
  job.grouped ? run<group_cells>(job) : run<1>(job);
}

}  // namespace

template <>
const RunningKernels& compiled<RunningKernels, Isa::ADABOOST_ISA>() {
  static constexpr RunningKernels table{running_sums};
  return table;
}

}  // namespace adaboost

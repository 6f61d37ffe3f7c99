#include "kernels/sums.hpp"

#include <cstring>

#include "kernels/quantise.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"
#include "platform/prefetch.hpp"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

using std::int64_t;
using std::size_t;

// How many rows ahead their codes are fetched.
constexpr size_t lookahead = 64;

// Into the second-level cache, which can wait for more lines at once than the first.
inline void fetch(const Code* codes, size_t count) {
  prefetch<Cache::second>(codes);
  prefetch<Cache::second>(codes + count - 1);
}

template <size_t value>
struct Size {
  constexpr operator size_t() const { return value; }
};

template <class T>
constexpr bool is_one = false;
template <>
constexpr bool is_one<Size<1>> = true;

// Calls `action` with a size, as a constant if it is at most `most`.
template <size_t most, class Action>
inline void with_size(size_t size, Action action) {
  if constexpr (most > 0) {
    size == most ? action(Size<most>{}) : with_size<most - 1>(size, action);
  } else {
    action(size);
  }
}

// Calls `action` with the stride, as a constant where it is small.
template <class Action>
inline void with_stride(size_t stride, Action action) {
  if (stride == 1) return action(Size<1>{});
  if (stride == 2) return action(Size<2>{});
  if (stride == 4) return action(Size<4>{});
  action(stride);
}

template <size_t stride>
inline void add(int64_t* __restrict sums, const int64_t* __restrict amounts, Size<stride>) {
#ifdef __GNUC__
  if constexpr (stride > 1) {
    typedef int64_t Vector __attribute__((vector_size(8 * stride), aligned(8), may_alias));
    *reinterpret_cast<Vector*>(sums) += *reinterpret_cast<const Vector*>(amounts);
    return;
  }
#endif
  for (size_t i = 0; i < stride; ++i) sums[i] += amounts[i];
}

inline void add(int64_t* __restrict sums, const int64_t* __restrict amounts, size_t stride) {
  for (size_t i = 0; i < stride; i += 8) add(sums + i, amounts + i, Size<8>{});
}

// Adds one row's amounts to each of some slots.
template <class Slot, class Count, class Stride>
inline void add_row(const Slot* __restrict slots, Count any_count,
                    const int64_t* __restrict amounts, Stride stride,
                    int64_t* __restrict histogram) {
  const size_t count = any_count;
#ifdef __GNUC__
#pragma GCC unroll 4
#endif
  for (size_t i = 0; i < count; ++i) add(histogram + size_t{slots[i]} * stride, amounts, stride);
}

// Four rows at a time have their own sums, which breaks the chain of dependent additions.
template <size_t width>
void add_few_values(const double* values, const Row* rows, size_t count, double* sums) {
  double parts[4][width] = {};
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (size_t part = 0; part < 4; ++part) {
      for (size_t k = 0; k < width; ++k) parts[part][k] += values[rows[i + part] * width + k];
    }
  }
  for (; i < count; ++i) {
    for (size_t k = 0; k < width; ++k) parts[0][k] += values[rows[i] * width + k];
  }
  for (size_t k = 0; k < width; ++k) {
    sums[k] += (parts[0][k] + parts[1][k]) + (parts[2][k] + parts[3][k]);
  }
}

// Calls action(first, size) on blocks of a constant size that cover `count` items. The last may
// overlap the one before.
template <class Action>
inline void in_blocks(size_t count, Action action) {
  const auto cover = [&](auto size) {
    size_t first = 0;
    for (; first + size <= count; first += size) action(first, size);
    if (first < count) action(count - size, size);
  };
  count >= 8   ? cover(Size<8>{})
  : count >= 4 ? cover(Size<4>{})
  : count >= 2 ? cover(Size<2>{})
               : cover(Size<1>{});
}

inline double positive_part(double value) { return value > 0 ? value : 0; }

void add_values(const RowValues& given, const Row* rows, size_t count, double* sums) {
  const auto [values, width, is_signed] = given;
  if (width == 1 && !is_signed) return add_few_values<1>(values, rows, count, sums);
  if (width == 2 && !is_signed) return add_few_values<2>(values, rows, count, sums);
  if (width == 3 && !is_signed) return add_few_values<3>(values, rows, count, sums);
  // A few rows at a time, which stay in the cache from one block to the next.
  for (size_t begin = 0; begin < count; begin += 64) {
    const size_t end = count - begin < 64 ? count : begin + 64;
    size_t done = 0;
    in_blocks(given.width, [&]<size_t size>(size_t first, Size<size>) {
      double negative[size] = {}, positive[size] = {};
      for (size_t i = begin; i < end; ++i) {
        const double* row = given.values + rows[i] * given.width + first;
        KEEP_LOOP
        for (size_t k = 0; k < size; ++k) {
          negative[k] += positive_part(-row[k]);
          positive[k] += positive_part(row[k]);
        }
      }
      for (; done < first + size; ++done) {
        sums[done] += given.is_signed ? negative[done - first] : positive[done - first];
        if (given.is_signed) sums[given.width + done] += positive[done - first];
      }
    });
  }
}

template <bool is_signed>
void wide_amounts(const double* __restrict values, size_t width, const double* __restrict units,
                  const Row* __restrict rows, size_t count, size_t stride,
                  int64_t* __restrict out) {
  const size_t channels = is_signed ? 2 * width : width;
  for (size_t i = 0; i < count; ++i, out += stride) {
    const double* row = values + (rows[i] & 0x7FFFFFFF) * width;
    if (stride > 4) std::memset(out + stride - 8, 0, 64);
    if (stride == 4) out[3] = 0;
    in_blocks(width, [&]<size_t size>(size_t first, Size<size>) {
      KEEP_LOOP
      for (size_t lane = 0; lane < size; ++lane) {
        const size_t k = first + lane;
        if constexpr (is_signed) {
          // All labels have the same unit.
          const int64_t amount = quantise(row[k] < 0 ? -row[k] : row[k], units[0]);
          out[k] = row[k] < 0 ? amount : 0;
          (out + width)[k] = row[k] < 0 ? 0 : amount;
        } else {
          out[k] = quantise(row[k], units[k]);
        }
      }
    });
    if (stride > channels) out[channels] = 1;
  }
}

void amounts(const RowValues& given, const double* __restrict units, const Row* __restrict rows,
             size_t count, size_t stride, int64_t* __restrict out) {
  const double* __restrict values = given.values;
  const auto convert = [&](auto width, auto stride) {
    for (size_t i = 0; i < count; ++i) {
      const double* row = values + (rows[i] & 0x7FFFFFFF) * size_t{width};
      for (size_t k = 0; k < width; ++k) out[i * stride + k] = quantise(row[k], units[k]);
      if (stride > width) out[i * stride + width] = 1;
    }
  };
  if (!rows) {
    const double unit = units[0];
    for (size_t i = 0; i < count * stride; ++i) out[i] = quantise(values[i], unit);
    return;
  }
  if (given.is_signed)
    return wide_amounts<true>(values, given.width, units, rows, count, stride, out);
  if (stride == 1) return convert(Size<1>{}, Size<1>{});
  if (stride == 2) return convert(Size<2>{}, Size<2>{});
  if (given.width == 3) return convert(Size<3>{}, Size<4>{});
  wide_amounts<false>(values, given.width, units, rows, count, stride, out);
}

void add_amounts(const int64_t* __restrict amounts, size_t count, size_t any_stride,
                 int64_t* __restrict sums) {
  with_stride(any_stride, [&](auto stride) {
    for (size_t i = 0; i < count; ++i) add(sums, amounts + i * stride, stride);
  });
}

// Codes from main memory and a histogram from the second-level cache would queue for the same few
// misses. So a chunk's codes are gathered first, and the next chunk's are fetched while they are
// added, a few features at a time.
template <class Stride>
void add_staged(const DenseCodes& codes, const Row* rows, const int64_t* amounts, size_t count,
                Stride stride, int64_t* histogram) {
  constexpr size_t chunk = 512, group = is_one<Stride> ? 8 : 4;
  Code staged[widest_block / group][chunk][group];
  const auto [slots, features, pitch, is_large] = codes;
  const size_t groups = (features + group - 1) / group;
  for (size_t i = 0; i < chunk && i < count; ++i) fetch(slots + rows[i] * pitch, features);
  for (size_t first = 0; first < count; first += chunk) {
    const size_t size = count - first < chunk ? count - first : chunk;
    for (size_t i = 0; i < size; ++i) {
      const Code* own = slots + rows[first + i] * pitch;
      for (size_t part = 0; part < groups; ++part) {
        std::memcpy(staged[part][i], own + part * group, sizeof staged[part][i]);
      }
    }
    size_t next = first + size;
    for (size_t part = 0; part < groups; ++part) {
      const auto add_part = [&](auto width) {
        const bool fetches = part < 2;
        for (size_t i = 0; i < size; ++i) {
          if (fetches && i % 2 == 0 && next < count) {
            fetch(codes.slots + rows[next++] * codes.pitch, codes.features);
          }
          add_row(staged[part][i], width, amounts + (first + i) * stride, stride, histogram);
        }
      };
      const size_t width = features - part * group;
      width >= group ? add_part(Size<group>{}) : add_part(width);
    }
  }
}

// Eight channels at a time, which makes the histogram small, and passes over the many zeros of
// labels.
void add_wide(const DenseCodes& codes, const Row* rows, const int64_t* amounts, size_t count,
              size_t stride, int64_t* histogram) {
  const auto [slots, features, pitch, is_large] = codes;
  for (size_t i = 0; is_large && i < count; ++i) fetch(slots + rows[i] * pitch, features);
  for (size_t first = 0; first < stride; first += 8) {
    for (size_t i = 0; i < count; ++i) {
      int64_t own[8];
      std::memcpy(own, amounts + i * stride + first, sizeof own);
      const int64_t* given = amounts + i * stride + first;
      if ((given[0] | given[7]) == 0 &&
          (given[1] | given[2] | given[3] | given[4] | given[5] | given[6]) == 0)
        continue;
      const Code* slot = slots + rows[i] * pitch;
#ifdef __GNUC__
#pragma GCC unroll 4
#endif
      for (size_t j = 0; j < features; ++j)
        add(histogram + first + slot[j] * stride, own, Size<8>{});
    }
  }
}

void add_dense(const DenseCodes& codes, const Row* rows, const int64_t* amounts, size_t count,
               size_t any_stride, int64_t* histogram) {
  if (any_stride > 4) return add_wide(codes, rows, amounts, count, any_stride, histogram);
  with_stride(any_stride, [&](auto stride) {
    if (codes.is_large && codes.features > 12) {
      return add_staged(codes, rows, amounts, count, stride, histogram);
    }
    const Code* slots = codes.slots;
    const size_t pitch = codes.pitch, ahead = codes.is_large ? lookahead : count;
    const auto add_rows = [&](auto features) {
      for (size_t i = 0; i < count; ++i) {
        if (i + ahead < count) fetch(slots + rows[i + ahead] * pitch, features);
        add_row(slots + rows[i] * pitch, features, amounts + i * stride, stride, histogram);
      }
    };
    if constexpr (is_one<decltype(stride)>) {
      with_size<12>(codes.features, add_rows);
    } else {
      add_rows(codes.features);
    }
  });
}

void add_sparse(const size_t* starts, const std::uint32_t* slots, const Row* rows,
                const int64_t* amounts, size_t count, size_t any_stride, int64_t* histogram) {
  with_stride(any_stride, [&](auto stride) {
    for (size_t i = 0; i < count; ++i) {
      const size_t start = starts[rows[i]];
      add_row(slots + start, starts[rows[i] + 1] - start, amounts + i * stride, stride, histogram);
    }
  });
}

void add_column(const Code* slots, const int64_t* amounts, size_t count, size_t any_stride,
                int64_t* histogram) {
  with_stride(any_stride, [&](auto stride) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      const size_t four[] = {slots[i], slots[i + 1], slots[i + 2], slots[i + 3]};
      for (size_t j = 0; j < 4; ++j)
        add(histogram + four[j] * stride, amounts + (i + j) * stride, stride);
    }
    for (; i < count; ++i) add(histogram + size_t{slots[i]} * stride, amounts + i * stride, stride);
  });
}

void subtract(const int64_t* whole, const int64_t* part, size_t count, int64_t* rest) {
  // Unsigned, since a slot that is not in use may hold anything.
  for (size_t i = 0; i < count; ++i) rest[i] = static_cast<std::uint64_t>(whole[i]) - part[i];
}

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

template <size_t group>
inline void run_along(const int64_t* cells, size_t count, int64_t sum, int64_t* sums) {
  const __m512i zero = _mm512_setzero_si512(), last = _mm512_set1_epi64(7);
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
    part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 7));
    part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 6));
    part = _mm512_add_epi64(part, _mm512_maskz_alignr_epi64(0xFF, part, zero, 4));
    _mm512_storeu_si512(sums, _mm512_add_epi64(part, carry));
    carry = _mm512_add_epi64(carry, _mm512_maskz_permutexvar_epi64(0xFF, last, part));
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
  if (job.stride == 2) return run_across<group>(job, 0, Size<2>{});
  if (job.stride == 4) return run_across<group>(job, 0, Size<4>{});
  for (size_t k = 0; job.stride > 1 && k < job.channels; k += 8)
    run_across<group>(job, k, Size<8>{});
  for (size_t k = 0; job.stride == 1 && k < job.channels; ++k) {
    run_along<group>(job.cells + job.planes[k] * job.plane_step, job.count, job.start[k],
                     job.sums + k * job.pitch + 1);
  }
}

void running_sums(const RunningSums& job) {
  for (size_t k = 0; k < job.channels; ++k) job.sums[k * job.pitch] = job.start[k];
  job.grouped ? run<group_cells>(job) : run<1>(job);
}

int64_t rescale(double* __restrict weights, const Row* __restrict rows, size_t count, double factor,
                double unit, int64_t* __restrict changes) {
  constexpr size_t piece = 64;
  double moved[piece];
  int64_t change = 0;
  for (size_t i = 0; i < count; ++i) prefetch<Cache::second>(weights + rows[i]);
  for (size_t first = 0; first < count; first += piece, rows += piece, changes += piece) {
    const size_t size = count - first < piece ? count - first : piece;
    for (size_t i = 0; i < size; ++i) weights[rows[i]] = (moved[i] = weights[rows[i]]) * factor;
    for (size_t i = 0; i < size; ++i) {
      change += changes[i] = quantise(moved[i] * factor, unit) - quantise(moved[i], unit);
    }
  }
  return change;
}

int64_t scale(double* weights, size_t count, double factor, double unit) {
  int64_t total = 0;
  for (size_t i = 0; i < count; ++i) total += quantise(weights[i] *= factor, unit);
  return total;
}

Spread spread(const double* values, size_t count) {
  constexpr size_t lanes = 32;
  double sums[lanes] = {}, least[lanes];
  for (double& lane : least) lane = values[0];
  const auto take = [&](size_t size) {
    KEEP_LOOP

    for (size_t i = 0; i < size; ++i) {
      sums[i] += values[i];
      least[i] = values[i] < least[i] ? values[i] : least[i];
    }
  };
  for (; count >= lanes; count -= lanes, values += lanes) take(lanes);
  take(count);
  Spread result{0, least[0]};
  for (size_t i = 0; i < lanes; ++i) {
    result.sum += sums[i];
    result.least = least[i] < result.least ? least[i] : result.least;
  }
  return result;
}

}  // namespace

template <>
const SumKernels& compiled<SumKernels, Isa::ADABOOST_ISA>() {
  static constexpr SumKernels table{add_values, amounts,    add_amounts, add_dense,
                                    add_sparse, add_column, subtract,    running_sums,
                                    rescale,    scale,      spread};
  return table;
}

}  // namespace adaboost

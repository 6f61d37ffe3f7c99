#include "kernels/training/histogram.hpp"

#include <cstring>

#include "kernels/training/amounts.hpp"
#include "platform/dispatch.hpp"
#include "platform/prefetch.hpp"

namespace adaboost {

namespace {

// How many rows ahead their codes are fetched, to cover the wait for main memory.
constexpr size_t lookahead = 64;
// A block of up to this many features has its loop over them unrolled, and too few sums to gain
// from add_staged.
constexpr size_t few_features = 12;

// Into the second-level cache, which can wait for more lines at once than the first.
inline void fetch(const Code* codes, size_t count) {
  prefetch<Cache::second>(codes);
  prefetch<Cache::second>(codes + count - 1);
}

inline void fetch(const DenseCodes& codes, Row row) {
  fetch(codes.slots + row * codes.pitch, codes.features);
}
inline void fetch(const ByteCodes& codes, Row row) {
  prefetch<Cache::second>(codes.codes + row * widest_block);
}

// A row's slots, which may have been written to `scratch`.
inline const Code* slots_of(const DenseCodes& codes, Row row, Code*) {
  return codes.slots + row * codes.pitch;
}
inline const Code* slots_of(const ByteCodes& codes, Row row, Code* __restrict scratch) {
  const std::uint8_t* __restrict own = codes.codes + row * widest_block;
  const Code* __restrict first_slots = codes.first_slots;
  for (size_t j = 0; j < widest_block; ++j) scratch[j] = static_cast<Code>(own[j] + first_slots[j]);
  return scratch;
}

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

// Codes from main memory and a histogram from the second-level cache would queue for the same
// few misses. So a chunk's codes are gathered first, and the next chunk's are fetched while they
// are added, a few features at a time.
template <class Codes, class Stride>
void add_staged(const Codes& codes, const Row* rows, const int64_t* amounts, size_t count,
                Stride stride, int64_t* histogram) {
  // The codes of a chunk, and the sums of a group of features, stay in the first-level cache.
  constexpr size_t chunk = 512, group = is_one<Stride> ? 8 : 4;
  Code staged[widest_block / group][chunk + 8][group];
  const size_t features = codes.features, groups = (features + group - 1) / group;
  for (size_t i = 0; i < chunk && i < count; ++i) fetch(codes, rows[i]);
  for (size_t first = 0; first < count; first += chunk) {
    const size_t size = count - first < chunk ? count - first : chunk;
    with_size<widest_block / group>(groups, [&](auto parts) {
      const Codes own = codes;
      for (size_t i = 0; i < size; ++i) {
        Code scratch[widest_block];
        const Code* row = slots_of(own, rows[first + i], scratch);
        for (size_t part = 0; part < parts; ++part)
          std::memcpy(staged[part][i], row + part * group, 2 * group);
      }
    });
    size_t next = first + size;
    for (size_t part = 0; part < groups; ++part) {
      const auto add_part = [&](auto width) {
        const bool fetches = part < 2;
        for (size_t i = 0; i < size; ++i) {
          if (fetches && i % 2 == 0 && next < count) fetch(codes, rows[next++]);
          add_row(staged[part][i], width, amounts + (first + i) * stride, stride, histogram);
        }
      };
      const size_t width = features - part * group;
      width >= group ? add_part(Size<group>{}) : add_part(width);
    }
  }
}

// Eight channels at a time, which keeps the sums in the cache and passes over labels' many zeros.
template <class Codes>
void add_many_channels(const Codes codes, bool is_large, const Row* rows, const int64_t* amounts,
                       size_t count, size_t stride, int64_t* histogram) {
  const size_t features = codes.features;
  for (size_t i = 0; is_large && i < count; ++i) fetch(codes, rows[i]);
  for (size_t first = 0; first < stride; first += 8) {
    for (size_t i = 0; i < count; ++i) {
      int64_t own[8];
      std::memcpy(own, amounts + i * stride + first, sizeof own);
      const int64_t* given = amounts + i * stride + first;
      if ((given[0] | given[7]) == 0 &&
          (given[1] | given[2] | given[3] | given[4] | given[5] | given[6]) == 0)
        continue;
      Code scratch[widest_block];
      const Code* slot = slots_of(codes, rows[i], scratch);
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
  if (any_stride > 4)
    return add_many_channels(codes, codes.is_large, rows, amounts, count, any_stride, histogram);
  with_stride(any_stride, [&](auto stride) {
    if (codes.is_large && codes.features > few_features) {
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
      with_size<few_features>(codes.features, add_rows);
    } else {
      add_rows(codes.features);
    }
  });
}

void add_bytes(const ByteCodes& codes, const Row* rows, const int64_t* amounts, size_t count,
               size_t any_stride, int64_t* histogram) {
  if (any_stride > 4)
    return add_many_channels(codes, true, rows, amounts, count, any_stride, histogram);
  with_stride(any_stride,
              [&](auto stride) { add_staged(codes, rows, amounts, count, stride, histogram); });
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

// A few columns at a time: their sums stay in the cache, a row's amounts are read once for all, and
// a run of equal codes in one does not hold up the others.
void add_columns(const ColumnCodes* columns, size_t features, const int64_t* amounts, size_t count,
                 size_t any_stride, int64_t* histogram) {
  constexpr size_t most = 6;  // Their two pointers each just fit in the registers.
  const auto add_group = [&]<size_t stride, size_t width>(Size<stride>, Size<width>) {
    const Code* codes[width];
    int64_t* sums[width];
    for (size_t j = 0; j < width; ++j) {
      codes[j] = columns[j].codes;
      sums[j] = histogram + columns[j].slot * stride;
    }
    const int64_t* next = amounts;
    for (size_t i = 0, end = count; i < end; ++i, next += stride) {
      int64_t own[stride];
      std::memcpy(own, next, sizeof own);
      for (size_t j = 0; j < width; ++j)
        add(sums[j] + size_t{codes[j][i]} * stride, own, Size<stride>{});
    }
  };
  for (size_t groups = (features + most - 1) / most; groups > 0; --groups) {
    const size_t width = features / groups;
    with_stride(any_stride, [&](auto stride) {
      with_size<most>(width, [&](auto fixed) {
        if constexpr (requires { add_group(stride, fixed); }) add_group(stride, fixed);
      });
    });
    columns += width;
    features -= width;
  }
}

void subtract(const int64_t* whole, const int64_t* part, size_t count, int64_t* rest) {
  // Unsigned, since a slot that is not in use may hold anything.
  for (size_t i = 0; i < count; ++i) rest[i] = static_cast<std::uint64_t>(whole[i]) - part[i];
}

}  // namespace

template <>
const HistogramKernels& compiled<HistogramKernels, Isa::ADABOOST_ISA>() {
  static constexpr HistogramKernels table{add_dense,  add_bytes,   add_sparse,
                                          add_column, add_columns, subtract};
  return table;
}

}  // namespace adaboost

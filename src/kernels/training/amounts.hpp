// Adding amounts, whatever their stride; see sums.hpp. For kernels only, so it has no linkage.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {
namespace {

using std::int64_t;
using std::size_t;

template <size_t value>
struct Size {
  constexpr operator size_t() const { return value; }
};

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

}  // namespace
}  // namespace adaboost

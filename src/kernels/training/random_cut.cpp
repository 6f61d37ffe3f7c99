#include "kernels/training/random_cut.hpp"

#include "kernels/training/amounts.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// So many cells are counted by vectors, and passed over together if the cut lies beyond them.
constexpr size_t leap = 16;

template <class Count, class Stride>
inline size_t count_some(const int64_t* cells, Count count, Stride stride) {
  size_t occupied = 0;
  for (size_t i = 0; i < count; ++i) occupied += cells[i * stride] != 0;
  return occupied;
}

size_t count_occupied(const PackedCells& cells) {
  size_t occupied = 0;
  with_stride(cells.stride,
              [&](auto stride) { occupied = count_some(cells.sums, cells.count, stride); });
  return occupied;
}

size_t add_up_to(const PackedCells& cells, size_t occupied, int64_t* __restrict sums) {
  size_t taken = 0;
  with_stride(cells.stride, [&](auto stride) {
    const int64_t* __restrict first = cells.sums;
    for (; taken + leap <= cells.count; taken += leap) {
      const size_t more = count_some(first + taken * stride, Size<leap>{}, stride);
      if (more >= occupied) break;
      occupied -= more;
    }
    for (; occupied > 0; ++taken) occupied -= first[taken * stride] != 0;
    for (size_t k = 0; k < stride; ++k) sums[k] = 0;
    for (size_t i = 0; i < taken; ++i) add(sums, first + i * stride, stride);
  });
  return taken;
}

}  // namespace

template <>
const RandomCutKernels& compiled<RandomCutKernels, Isa::ADABOOST_ISA>() {
  static constexpr RandomCutKernels table{count_occupied, add_up_to};
  return table;
}

}  // namespace adaboost

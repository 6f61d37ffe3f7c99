// The squared error of regression targets.
#include "kernels/training/cut_channel.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

// The bounds are those of Gini for many classes, with D the left side's sum about the node's mean.
void cut_targets(const CutSums& sums, double* impurity, double* bound) {
  const Channel weight(sums, 0), sum(sums, 1), squares(sums, 2);
  const ptrdiff_t count = padded(sums.count);
  double *before = sums.scratch, *after = before + sums.pitch, *inverse = after + sums.pitch;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double left = weight.left(i), right = weight.right(i);
    inverse[i] = 1 / ((left + tiny) * (right + tiny));
    before[i] = sum.left(i) * sum.left(i) * ((right + tiny) * inverse[i]);
    after[i] = sum.right(i) * sum.right(i) * ((left + tiny) * inverse[i]);
    impurity[i] = lesser(left, right) > 0 ? greater(1 - before[i] - after[i], 0) : infinity;
  }
  if (!bound) return;
  const double mean = real(sum.total) * sum.unit_value;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double excess = greater(std::fabs(sum.left(i - 1) - mean * weight.left(i - 1)),
                                  std::fabs(sum.left(i) - mean * weight.left(i))) +
                          greatest_stray(weight, sum, squares, i);
    bound[i] = greater(1 - before[i - 1] - squares.cell(i) - after[i],
                       1 - mean * mean - excess * excess * greater(inverse[i - 1], inverse[i]));
  }
}

template <bool right>
void one_side(const CutSums& sums, double* impurity) {
  const Channel weight(sums, 0), sum(sums, 1), squares(sums, 2);
  const ptrdiff_t count = padded(sums.count);
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double explained = sum.side(i, right) * sum.side(i, right);
    impurity[i] = greater(squares.side(i, right) - explained / (weight.side(i, right) + tiny), 0);
  }
}

void sides(const CutSums& sums, Side side, double* impurity) {
  side == Side::left ? one_side<false>(sums, impurity) : one_side<true>(sums, impurity);
}

}  // namespace

template <>
const TargetImpurity& compiled<TargetImpurity, Isa::ADABOOST_ISA>() {
  static constexpr TargetImpurity table{{cut_targets, sides}};
  return table;
}

}  // namespace adaboost

// The impurity of gradients: minus the gain of each side's Newton step.
#include "kernels/training/cut_channel.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

// Covers the rounding of a bound on gradients, which may be of any size.
constexpr double widened = 1 + 1e-13;

// The most that two sides can gain when the left one's G lies in a range, given 1 / (H + l2) of
// each side. The gain is convex in G, so it is greatest at an end.
inline double most_gain(double low, double high, double total, double left, double right) {
  const auto gain = [=](double sum) {
    return sum * sum * left + (total - sum) * (total - sum) * right;
  };
  return greater(gain(low), gain(high));
}

// The gain is convex in the left side's G and H together, so a corner of the box that a cell spans
// bounds it. G can fall by the cell's negative gradients, and rise by its positive ones.
template <bool first, bool bounded>
void add_gradients(const CutSums& sums, size_t output, double* impurity, double* bound) {
  const Channel hessian(sums, output), gradient(sums, sums.outputs + output);
  const ptrdiff_t count = padded(sums.count);
  const double l2 = sums.l2;
  double *const left = sums.scratch, *const right = left + sums.pitch;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double before = hessian.left(i), after = hessian.right(i);
    const double inverse = 1 / ((before + l2) * (after + l2));
    const double of_left = (after + l2) * inverse, of_right = (before + l2) * inverse;
    if constexpr (bounded) left[i] = of_left, right[i] = of_right;
    const double gain = gradient.left(i) * gradient.left(i) * of_left +
                        gradient.right(i) * gradient.right(i) * of_right;
    if constexpr (first) {
      impurity[i] = lesser(before, after) > 0 ? -gain : infinity;
    } else {
      impurity[i] -= gain;
    }
  }
  if constexpr (bounded) {
    const Channel size(sums, 2 * sums.outputs + output);
    const double total = real(gradient.total) * gradient.unit_value;
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double middle = gradient.left(i - 1) + gradient.cell(i) / 2, reach = size.cell(i) / 2;
      const double low = middle - reach, high = middle + reach;
      const double most = greater(most_gain(low, high, total, left[i - 1], right[i - 1]),
                                  most_gain(low, high, total, left[i], right[i]));
      bound[i] = (first ? 0 : bound[i]) - widened * most;
    }
  }
}

template <bool bounded>
void cut_gradients(const CutSums& sums, double* impurity, double* bound) {
  add_gradients<true, bounded>(sums, 0, impurity, bound);
  for (size_t output = 1; output < sums.outputs; ++output)
    add_gradients<false, bounded>(sums, output, impurity, bound);
}

// The same bound, for a cell that has no rows before it.
void bound_gradient_parts(const CutSums& sums, double* bound) {
  const ptrdiff_t count = padded(sums.count);
  for (size_t output = 0; output < sums.outputs; ++output) {
    const Channel hessian(sums, output), gradient(sums, sums.outputs + output);
    const Channel size(sums, 2 * sums.outputs + output);
    const double total = real(gradient.total) * gradient.unit_value, l2 = sums.l2;
    const double of_none = 1 / l2, of_all = 1 / (real(hessian.total) * hessian.unit_value + l2);
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double low = (gradient.left(i) - size.left(i)) / 2, high = low + size.left(i);
      const double most = greater(
          most_gain(low, high, total, of_none, of_all),
          most_gain(low, high, total, 1 / (hessian.left(i) + l2), 1 / (hessian.right(i) + l2)));
      bound[i] = (output == 0 ? 0 : bound[i]) - widened * most;
    }
  }
}

void cuts(const CutSums& sums, double* impurity, double* bound) {
  if (bound) return cut_gradients<true>(sums, impurity, bound);
  cut_gradients<false>(sums, impurity, bound);
}

template <bool right>
void one_side(const CutSums& sums, double* impurity) {
  const ptrdiff_t count = padded(sums.count);
  for (size_t output = 0; output < sums.outputs; ++output) {
    const Channel hessian(sums, output), gradient(sums, sums.outputs + output);
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double sum = gradient.side(i, right);
      impurity[i] =
          (output == 0 ? 0 : impurity[i]) - sum * sum / (hessian.side(i, right) + sums.l2);
    }
  }
}

void sides(const CutSums& sums, Side side, double* impurity) {
  if (side == Side::any_part) return bound_gradient_parts(sums, impurity);
  side == Side::left ? one_side<false>(sums, impurity) : one_side<true>(sums, impurity);
}

}  // namespace

template <>
const GradientImpurity& compiled<GradientImpurity, Isa::ADABOOST_ISA>() {
  static constexpr GradientImpurity table{{cuts, sides}};
  return table;
}

}  // namespace adaboost

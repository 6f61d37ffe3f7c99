#include "kernels/training/impurity.hpp"

#include <type_traits>

#include "kernels/common/compare.hpp"
#include "kernels/common/elementary.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

using std::int64_t;
using std::ptrdiff_t;
using std::size_t;

// Added to a divisor that may be 0. It is too small to change one that is not.
constexpr double tiny = 1e-140;
constexpr double infinity = HUGE_VAL;

inline ptrdiff_t padded(size_t count) { return static_cast<ptrdiff_t>((count + 7) / 8 * 8); }

inline double real(int64_t sum) {
#if defined(__AVX2__) && !defined(__AVX512DQ__)
  // AVX2 has no such conversion. Each half is exact, so their sum is rounded once, as a cast is.
  const auto bits = static_cast<std::uint64_t>(sum);
  const double high = from_bits(bits >> 32 ^ 0x4530000080000000) - (0x1p84 + 0x1p63 + 0x1p52);
  return high + from_bits((bits & 0xFFFFFFFF) | 0x4330000000000000);
#else
  return static_cast<double>(sum);
#endif
}

// One channel's weight on each side of the cuts.
struct Channel {
  Channel(const CutSums& sums, size_t k)
      : sums(sums.left + k * sums.pitch), total(sums.totals[k]), worth(sums.worth[k]) {}
  double left(ptrdiff_t i) const { return real(sums[i]) * worth; }
  double right(ptrdiff_t i) const { return real(total - sums[i]) * worth; }
  double side(ptrdiff_t i, bool is_right) const {
    return real(is_right ? total - sums[i] : sums[i]) * worth;
  }
  double cell(ptrdiff_t i) const { return real(sums[i] - sums[i - 1]) * worth; }
  const int64_t* sums;
  int64_t total;
  double worth;
};

inline double information(double weight) {
  return weight * log_of(weight + tiny) * 0x1.71547652b82fep0;
}

// A side's impurity follows from its weight and a summary of its classes' weights.
template <Criterion criterion>
struct Formula {
  static double include(double summary, double weight) {
    if constexpr (criterion == Criterion::entropy) return summary + information(weight);
    if constexpr (criterion == Criterion::error) return greater(summary, weight);
    return summary + weight * weight;
  }
  static double finish(double summary, double weight) {
    if constexpr (criterion == Criterion::entropy) return greater(information(weight) - summary, 0);
    if constexpr (criterion == Criterion::error) return weight - summary;
    return greater(weight - summary / (weight + tiny), 0);
  }
  static double pair(double a, double b) {
    if constexpr (criterion == Criterion::z) return 2 * std::sqrt(greater(a * b, 0));
    if constexpr (criterion == Criterion::error) return lesser(a, b);
    if constexpr (criterion == Criterion::gini) return 2 * a * b / (a + b + tiny);
    return finish(information(a) + information(b), a + b);
  }
};

template <class Action>
inline void with_formula(Criterion criterion, Action action) {
  if (criterion == Criterion::gini) return action(Formula<Criterion::gini>{});
  if (criterion == Criterion::entropy) return action(Formula<Criterion::entropy>{});
  if (criterion == Criterion::error) return action(Formula<Criterion::error>{});
  action(Formula<Criterion::z>{});
}

// In single precision, which is four times as fast.
inline double rough_root(double value) { return std::sqrt(static_cast<float>(value)); }
constexpr double roughness = 2e-7;

// One label's weights without and with it, or two classes. Impurity is concave in the left side's
// two weights, so over the box that a cell spans it is least at a corner.
template <class F>
struct Pair {
  Pair(double, double) {}
  double cut(double left_a, double left_b, double right_a, double right_b, double& kept) const {
    return kept = F::pair(left_a, left_b) + F::pair(right_a, right_b);
  }
  double bound(const Channel& a, const Channel& b, const double* kept, ptrdiff_t i) const {
    const auto corner = [&](ptrdiff_t of_a, ptrdiff_t of_b) {
      if constexpr (std::is_same_v<F, Formula<Criterion::z>>) {
        return (2 - 2 * roughness) * (rough_root(greater(a.left(of_a) * b.left(of_b), 0)) +
                                      rough_root(greater(a.right(of_a) * b.right(of_b), 0)));
      }
      return F::pair(a.left(of_a), b.left(of_b)) + F::pair(a.right(of_a), b.right(of_b));
    };
    return lesser(lesser(corner(i, i - 1), corner(i - 1, i)), lesser(kept[i - 1], kept[i]));
  }
};

// Gini's gain is 2 D^2 / (L R T), where D = a B - b A; L, R and T weigh the sides and the whole.
// That takes one division. A corner has the greatest D, and an end of the cell the least L R. In
// the outermost cells, where that is 0, it serves that D is at most max(A, B) times either side.
template <>
struct Pair<Formula<Criterion::gini>> {
  Pair(double a, double b)
      : total_a(a), total_b(b), scale(2 / (a + b + tiny)), whole(a * b * scale) {}
  double cut(double left_a, double left_b, double right_a, double right_b, double& inverse) const {
    const double excess = left_a * right_b - left_b * right_a;
    inverse = scale / ((left_a + left_b) * (right_a + right_b) + tiny);
    return greater(whole - excess * excess * inverse, 0);
  }
  double bound(const Channel& a, const Channel& b, const double* inverse, ptrdiff_t i) const {
    const double a0 = a.left(i - 1), a1 = a.left(i), b0 = b.left(i - 1), b1 = b.left(i);
    const double excess = greater(a1 * total_b - b0 * total_a, b1 * total_a - a0 * total_b);
    const double outer =
        lesser((a1 + b1) * inverse[i], (total_a + total_b - a0 - b0) * inverse[i - 1]);
    return whole - excess * lesser(excess * greater(inverse[i - 1], inverse[i]),
                                   greater(total_a, total_b) * outer);
  }
  double total_a, total_b, scale, whole;
};

template <class F, bool first, bool bounded>
void add_pair(const CutSums& sums, size_t label, double* impurity, double* bound) {
  const Channel a(sums, label), b(sums, sums.channels / 2 + label);
  const Pair<F> pair(real(a.total) * a.worth, real(b.total) * b.worth);
  const ptrdiff_t count = padded(sums.count);
  double* const kept = sums.scratch;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double left_a = a.left(i), left_b = b.left(i), right_a = a.right(i), right_b = b.right(i);
    const double value = pair.cut(left_a, left_b, right_a, right_b, kept[i]);
    if constexpr (first) {
      impurity[i] = lesser(left_a + left_b, right_a + right_b) > 0 ? value : infinity;
    } else {
      impurity[i] += value;
    }
  }
  if constexpr (!bounded) return;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i)
    bound[i] = (first ? 0 : bound[i]) + pair.bound(a, b, kept, i);
}

template <class F, bool bounded>
void cut_pairs(const CutSums& sums, double* impurity, double* bound) {
  add_pair<F, true, bounded>(sums, 0, impurity, bound);
  for (size_t label = 1; label < sums.channels / 2; ++label) {
    add_pair<F, false, bounded>(sums, label, impurity, bound);
  }
}

// Each entry's weight and impurity on one side.
template <class F, bool right>
void class_side(const CutSums& sums, double* weight, double* impurity) {
  const ptrdiff_t count = padded(sums.count);
  for (ptrdiff_t i = 0; i < count; ++i) weight[i] = impurity[i] = 0;
  for (size_t k = 0; k < sums.channels; ++k) {
    const Channel channel(sums, k);
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double part = channel.side(i, right);
      weight[i] += part;
      impurity[i] = F::include(impurity[i], part);
    }
  }
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) impurity[i] = F::finish(impurity[i], weight[i]);
}

// Splitting a side never raises its impurity, so the rows before a cell and the rows after it bound
// every criterion. Gini's gain is also the sum of D^2 / (L R) over the classes, where D is how much
// more of a class lies left than its share p predicts, and a cell can move D only so far.
template <class F>
void cut_classes(const CutSums& sums, double* impurity, double* bound) {
  const ptrdiff_t count = padded(sums.count);
  double *left = sums.scratch, *right = left + sums.pitch;
  double *before = right + sums.pitch, *after = before + sums.pitch;
  class_side<F, false>(sums, left, before);
  class_side<F, true>(sums, right, after);
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    impurity[i] = lesser(left[i], right[i]) > 0 ? before[i] + after[i] : infinity;
  }
  if (!bound) return;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) bound[i] = before[i - 1] + after[i];
  if (sums.criterion != Criterion::gini) return;

  double* const excess = before;
  double whole = 1;
  for (ptrdiff_t i = 0; i < count; ++i) excess[i] = 0;
  for (size_t k = 0; k < sums.channels; ++k) {
    const Channel channel(sums, k);
    const double share = real(channel.total) * channel.worth;
    whole -= share * share;
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double cell = channel.cell(i), high = channel.left(i) - share * (left[i - 1] + cell);
      const double low = channel.left(i - 1) - share * (left[i] - cell);
      excess[i] += greater(high * high, low * low);
    }
  }
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double balance = lesser(left[i - 1] * right[i - 1], left[i] * right[i]);
    bound[i] = greater(bound[i], whole - (excess[i] + tiny) / (balance + tiny));
  }
}

// As for Gini, with D the left side's sum about the node's mean. By Cauchy and Schwarz, D strays
// from a straight line across a cell by at most half the root of its weight times its squared
// error.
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
  const double mean = real(sum.total) * sum.worth;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    // The small term covers the rounding of the three sums.
    const double spread = weight.cell(i) * (squares.cell(i) + 1e-13) - sum.cell(i) * sum.cell(i);
    const double excess = greater(std::fabs(sum.left(i - 1) - mean * weight.left(i - 1)),
                                  std::fabs(sum.left(i) - mean * weight.left(i))) +
                          (0.5 + roughness) * rough_root(greater(spread, 1e-37));
    bound[i] = greater(1 - before[i - 1] - squares.cell(i) - after[i],
                       1 - mean * mean - excess * excess * greater(inverse[i - 1], inverse[i]));
  }
}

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
    const double total = real(gradient.total) * gradient.worth;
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
    const double total = real(gradient.total) * gradient.worth, l2 = sums.l2;
    const double of_none = 1 / l2, of_all = 1 / (real(hessian.total) * hessian.worth + l2);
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
  if (sums.shape == Shape::gradients) {
    return bound ? cut_gradients<true>(sums, impurity, bound)
                 : cut_gradients<false>(sums, impurity, bound);
  }
  if (sums.shape == Shape::targets) return cut_targets(sums, impurity, bound);
  with_formula(sums.criterion, [&]<class F>(F) {
    if (sums.shape == Shape::classes) return cut_classes<F>(sums, impurity, bound);
    if (bound) return cut_pairs<F, true>(sums, impurity, bound);
    cut_pairs<F, false>(sums, impurity, bound);
  });
}

template <bool right>
void one_side(const CutSums& sums, double* impurity) {
  const ptrdiff_t count = padded(sums.count);
  if (sums.shape == Shape::gradients) {
    for (size_t output = 0; output < sums.outputs; ++output) {
      const Channel hessian(sums, output), gradient(sums, sums.outputs + output);
      INDEPENDENT
      for (ptrdiff_t i = 0; i < count; ++i) {
        const double sum = gradient.side(i, right);
        impurity[i] =
            (output == 0 ? 0 : impurity[i]) - sum * sum / (hessian.side(i, right) + sums.l2);
      }
    }
    return;
  }
  if (sums.shape == Shape::targets) {
    const Channel weight(sums, 0), sum(sums, 1), squares(sums, 2);
    INDEPENDENT
    for (ptrdiff_t i = 0; i < count; ++i) {
      const double explained = sum.side(i, right) * sum.side(i, right);
      impurity[i] = greater(squares.side(i, right) - explained / (weight.side(i, right) + tiny), 0);
    }
    return;
  }
  with_formula(sums.criterion, [&]<class F>(F) {
    if (sums.shape == Shape::classes) return class_side<F, right>(sums, sums.scratch, impurity);
    for (size_t label = 0; label < sums.channels / 2; ++label) {
      const Channel a(sums, label), b(sums, sums.channels / 2 + label);
      INDEPENDENT
      for (ptrdiff_t i = 0; i < count; ++i) {
        impurity[i] = (label == 0 ? 0 : impurity[i]) + F::pair(a.side(i, right), b.side(i, right));
      }
    }
  });
}

// Other impurities are never negative and never rise by a split, so the rest of the node bounds
// them.
void sides(const CutSums& sums, Side side, double* impurity) {
  if (side == Side::any_part && sums.shape == Shape::gradients)
    return bound_gradient_parts(sums, impurity);
  side == Side::left ? one_side<false>(sums, impurity) : one_side<true>(sums, impurity);
}

}  // namespace

template <>
const ImpurityKernels& compiled<ImpurityKernels, Isa::ADABOOST_ISA>() {
  static constexpr ImpurityKernels table{cuts, sides};
  return table;
}

}  // namespace adaboost

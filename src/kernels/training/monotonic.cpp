#include "kernels/training/monotonic.hpp"

#include "kernels/training/cut_channel.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

// The share by which a bound is lowered, to cover the rounding of losses of any size.
constexpr double rounding = 1e-13;
// A share above this names the second class. Up to rounding, a half names the first.
constexpr double majority = 0.5 + 1e-13;

inline double clamped(double value, double low, double high) {
  return lesser(greater(value, low), high);
}

// A side's loss at its vote, which is in the order of `value / against`.
struct HeldSide {
  double loss, value, against;
};

// The sums in the first two channels on each side of a cut.
struct Sides {
  double left_a, left_b, right_a, right_b;
};

inline Sides sides_at(const Channel& a, ptrdiff_t of_a, const Channel& b, ptrdiff_t of_b) {
  return {a.left(of_a), b.left(of_b), a.right(of_a), b.right(of_b)};
}

// Each statistic has `side`, which takes a side's two sums; `constant`, the rest of the node's
// impurity; and `least_inside`, the least score among the corners that enclose a cell's cuts.

// Each class's share is held on its own, so that a very light class keeps its digits.
template <Criterion criterion>
struct TwoClasses {
  static constexpr double constant = 0;

  TwoClasses(const CutSums&, double low, double high)
      : low(greater(low, 0)), high(lesser(high, 1)) {}

  HeldSide side(double a, double b) const {
    const double inverse = 1 / (a + b + tiny);
    const double p = clamped(b * inverse, low, high), q = clamped(a * inverse, 1 - high, 1 - low);
    return {loss(a, b, p, q), p, q};
  }

  static double loss(double a, double b, double p, double q) {
    if constexpr (criterion == Criterion::gini) return 2 * (a * p * p + b * q * q);
    if constexpr (criterion == Criterion::error) return p > majority ? a : b;
    if constexpr (criterion == Criterion::z) return (a * p + b * q) / std::sqrt(p * q + tiny);
    return -(a * log_of(q + tiny) + b * log_of(p + tiny)) * bits_per_nat;
  }

  template <class Score>
  static double least_inside(const CutSums& sums, const double* scores, ptrdiff_t i, Score score) {
    const Channel a(sums, 0), b(sums, 1);
    return lesser(lesser(scores[i - 1], scores[i]),
                  lesser(score(sides_at(a, i, b, i - 1)), score(sides_at(a, i - 1, b, i))));
  }

  double low, high;
};

// The first channel is a weight, and the second that times the value.
struct Quadratic {
  HeldSide side(double weight, double sum) const {
    const double value = clamped(sum / (weight + l2), low, high);
    return {value * (value * (weight + l2) - 2 * sum), value, 1};
  }

  double low, high, l2;
};

// The score of the cut at entry i, with `shift` more of the second channel on its left.
template <class Score>
inline double shifted(const CutSums& sums, ptrdiff_t i, double shift, Score score) {
  const Sides sides = sides_at(Channel(sums, 0), i, Channel(sums, 1), i);
  return score(Sides{sides.left_a, sides.left_b + shift, sides.right_a, sides.right_b - shift});
}

struct Targets : Quadratic {
  static constexpr double constant = 1;  // the sum of the squares

  Targets(const CutSums&, double low, double high) : Quadratic{low, high, tiny} {}

  template <class Score>
  static double least_inside(const CutSums& sums, const double*, ptrdiff_t i, Score score) {
    const double reach = greatest_stray(Channel(sums, 0), Channel(sums, 1), Channel(sums, 2), i);
    return lesser(lesser(shifted(sums, i - 1, -reach, score), shifted(sums, i - 1, reach, score)),
                  lesser(shifted(sums, i, -reach, score), shifted(sums, i, reach, score)));
  }
};

struct Gradients : Quadratic {
  static constexpr double constant = 0;

  Gradients(const CutSums& sums, double low, double high) : Quadratic{low, high, sums.l2} {}

  template <class Score>
  static double least_inside(const CutSums& sums, const double*, ptrdiff_t i, Score score) {
    const double net = Channel(sums, 1).cell(i), size = Channel(sums, 2).cell(i);
    const double up = (size + net) / 2, down = (size - net) / 2;
    return lesser(lesser(shifted(sums, i - 1, -down, score), shifted(sums, i - 1, up, score)),
                  lesser(shifted(sums, i, -up, score), shifted(sums, i, down, score)));
  }
};

template <class Statistic>
double whole(const CutSums& sums, double low, double high) {
  const auto total = [&](size_t k) { return real(sums.totals[k]) * sums.unit_values[k]; };
  return Statistic::constant + Statistic(sums, low, high).side(total(0), total(1)).loss;
}

template <class Statistic>
void constrain(const CutSums& given, const CutConstraints& constraints, double* impurity,
               double* bound) {
  // With local copies of the first channels' figures, no store in the loops can change them.
  int64_t totals[3] = {};
  double unit_values[3] = {};
  for (size_t k = 0; k < 3 && k < given.channels; ++k)
    totals[k] = given.totals[k], unit_values[k] = given.unit_values[k];
  CutSums sums = given;
  sums.totals = totals;
  sums.unit_values = unit_values;

  const auto [low, high, signs, least_gain] = constraints;
  const Statistic statistic(sums, low, high);
  const double unsplit = whole<Statistic>(sums, low, high), gain = least_gain;
  const double ends = (low > -infinity) + (high < infinity);
  const auto score = [=](const Sides& sides, double sign) {
    const HeldSide left = statistic.side(sides.left_a, sides.left_b);
    const HeldSide right = statistic.side(sides.right_a, sides.right_b);
    const double rise = right.value * left.against - left.value * right.against;
    const double loss = Statistic::constant + left.loss + right.loss;
    return (sign == 0 ? std::fabs(rise) : sign * rise) > 0 ? loss : infinity;
  };
  const auto raised = [=](double free, double held, double most, double sign) {
    const double allowed = held < most ? greater(free, held) : infinity;
    return ends + std::fabs(sign) > 0 ? allowed : free;
  };

  const Channel a(sums, 0), b(sums, 1);
  const ptrdiff_t count = padded(sums.count);
  double* const scores = sums.scratch;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    scores[i] = score(sides_at(a, i, b, i), signs[i]);
    impurity[i] = raised(impurity[i], scores[i], unsplit - gain, signs[i]);
  }
  if (!bound) return;
  INDEPENDENT
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double sign = signs[i];
    const double least = Statistic::least_inside(
        sums, scores, i, [=](const Sides& sides) { return score(sides, sign); });
    const double lowered = least * (least > 0 ? 1 - rounding : 1 + rounding);
    bound[i] = raised(bound[i], lowered, unsplit - gain / 2, sign);
  }
}

template <class Statistic>
constexpr MonotonicKernels kernels_of{whole<Statistic>, constrain<Statistic>};

MonotonicKernels by_criterion(Criterion criterion) {
  if (criterion == Criterion::gini) return kernels_of<TwoClasses<Criterion::gini>>;
  if (criterion == Criterion::entropy) return kernels_of<TwoClasses<Criterion::entropy>>;
  if (criterion == Criterion::error) return kernels_of<TwoClasses<Criterion::error>>;
  return kernels_of<TwoClasses<Criterion::z>>;
}

double whole_pair(const CutSums& sums, double low, double high) {
  return by_criterion(sums.criterion).whole(sums, low, high);
}

void constrain_pair(const CutSums& sums, const CutConstraints& constraints, double* impurity,
                    double* bound) {
  by_criterion(sums.criterion).constrain(sums, constraints, impurity, bound);
}

}  // namespace

template <>
const PairMonotonic& compiled<PairMonotonic, Isa::ADABOOST_ISA>() {
  static constexpr PairMonotonic table{{whole_pair, constrain_pair}};
  return table;
}

template <>
const TargetMonotonic& compiled<TargetMonotonic, Isa::ADABOOST_ISA>() {
  static constexpr TargetMonotonic table{kernels_of<Targets>};
  return table;
}

template <>
const GradientMonotonic& compiled<GradientMonotonic, Isa::ADABOOST_ISA>() {
  static constexpr GradientMonotonic table{kernels_of<Gradients>};
  return table;
}

}  // namespace adaboost

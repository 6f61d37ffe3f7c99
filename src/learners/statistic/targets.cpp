// Regression targets under squared error. A row stores its weight and its target.
#include <algorithm>

#include "learners/statistics.hpp"

namespace adaboost {

namespace {

// Below this share of their squares, the variance of a node's targets has lost too many digits to
// the distance from the centre. Ties are then still within a millionth of the variance.
constexpr double least_variance_share = 1e-6;
// Two nodes' gains are equal if they agree in this many bits, which rounding errors do not reach.
constexpr int gain_bits = 30;

class TargetStatistic final : public StatisticType {
 public:
  constexpr TargetStatistic() : StatisticType({.values_per_output = 2, .one_row_is_pure = true}) {}

  RowValues::Form form(const Statistics&) const override { return RowValues::Form::moments; }
  std::size_t weighted_values(const Statistics&) const override { return 1; }

  // One of the node's own targets, so that a group far from the rest keeps its digits.
  double centre(const Statistics& statistics, const RowSet& rows) const override {
    return statistics.values[2 * std::size_t{rows.front()} + 1];
  }

  // If that target was a light outlier, the mean takes its place.
  double centre_error(const NodeSums& sums) const override {
    const double mean = sums.reals[1] / sums.reals[0];
    return mean * sums.reals[1] <= (1 - least_variance_share) * sums.reals[2] ? 0 : mean;
  }

  void choose_units(const Statistics&, NodeSums& sums) const override {
    const double weight = sums.reals[0], squares = std::max(sums.reals[2], least_divisor);
    sums.units[0] = full_weight / weight;
    sums.units[1] = full_weight / (std::sqrt(weight) * std::sqrt(squares));
    sums.units[2] = full_weight / squares;
  }

  // In the node's terms, its weight and its sum of squares are both 1.
  void normalise(const Statistics& statistics, NodeSums& sums) const override {
    weigh(statistics, sums);
    sums.scale = sums.unit_values[2] * std::max<std::int64_t>(sums.totals[2], 1);
    sums.unit_values[0] /= sums.weight;
    sums.unit_values[1] /= std::sqrt(sums.weight) * std::sqrt(sums.scale);
    sums.unit_values[2] /= sums.scale;
  }

  std::size_t weight_channels(const Statistics&, const NodeSums&) const override { return 1; }
  double weight_scale(const NodeSums& sums) const override { return sums.weight; }

  bool needs_own_units(const NodeSums& sums, std::int64_t rows, double impurity) const override {
    return impurity < least_variance_share || StatisticType::needs_own_units(sums, rows, impurity);
  }

  // A leaf's mean is always taken about a centre of its own.
  bool is_precise(double, std::int64_t) const override { return false; }

  const ImpurityKernels& impurity_kernels(const NodeSums&) const override {
    return kernels<TargetImpurity>();
  }

  // A group of targets far from the rest leaves all other gains tiny beside the root's, so it is
  // the leading bits that are kept.
  double round_gain(double gain, double share) const override {
    int exponent;
    const double digits = std::nearbyint(std::ldexp(std::frexp(share, &exponent), gain_bits));
    return gain > tie ? std::ldexp(digits, exponent) : 0;
  }

  void restore_units(const Statistics& statistics, std::span<double> shares) const override {
    shares[1] *= statistics.target_unit;
  }

  // The weighted mean.
  double leaf_value(const LeafSums& leaf, std::size_t) const override {
    return leaf.centre + leaf.shares[1] / leaf.shares[0];
  }

  void write_sums(const LeafSums& leaf, Ragged& sums) const override {
    add_entry(sums, 0, leaf.shares[0]);
    add_entry(sums, 1, leaf.shares[1] + leaf.shares[0] * leaf.centre);
  }

  const MonotonicKernels* monotonic_kernels() const override { return &kernels<TargetMonotonic>(); }

  double value_in_node(const Statistics& statistics, const NodeSums& sums,
                       double value) const override {
    const double spread = std::sqrt(sums.scale) / std::sqrt(sums.weight);
    return (value / statistics.target_unit - sums.centre) / spread;
  }

  // As its own centre, the value is not rounded again.
  LeafSums with_value(const LeafSums& leaf, double value,
                      std::span<double, 2> shares) const override {
    LeafSums centred = leaf;
    centred.centre = value;
    return StatisticType::with_value(centred, value, shares);
  }
};

}  // namespace

const StatisticType& target_statistic() {
  static constexpr TargetStatistic type;
  return type;
}

}  // namespace adaboost

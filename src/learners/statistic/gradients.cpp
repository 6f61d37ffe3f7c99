// Gradients and hessians, for Newton steps. A side's impurity is -G^2 / (H + lambda), summed over
// the outputs. It has no floor, and a split may not pay for its second lambda.
#include <algorithm>

#include "learners/statistic/newton_step.hpp"
#include "learners/statistic/row_squares.hpp"
#include "learners/statistics.hpp"

namespace adaboost {

namespace {

// Twice the fall in loss that a node's Newton steps promise. The quadratic is trusted only up to
// some step: it would credit a rare class's first split with many times its due.
double promised_gain(std::span<const double> sums, double l2, double trusted_step) {
  const std::size_t outputs = sums.size() / 2;
  double gain = 0;
  for (std::size_t k = 0; k < outputs; ++k) {
    const double hessian = sums[k] + l2, gradient = std::abs(sums[outputs + k]);
    const double step = std::min(gradient / hessian, trusted_step);
    gain += step * (2 * gradient - step * hessian);
  }
  return gain;
}

class GradientStatistic : public StatisticType {
 public:
  explicit constexpr GradientStatistic(double trusted_step)
      : StatisticType({.values_per_output = 2,
                       .weighs_each_output = true,
                       .has_fixed_unit = true,
                       .takes_random_cuts = true,
                       .least_impurity = -HUGE_VAL,
                       .least_gain = -tie}),
        trusted_step_(trusted_step) {}

  RowValues::Form form(const Statistics& statistics) const override {
    const bool has_sizes = statistics.channels == 3 * statistics.outputs;
    return has_sizes ? RowValues::Form::with_sizes : RowValues::Form::plain;
  }

  // The sums of the gradients' sizes say how far G can move within a cell.
  std::size_t bound_channels(const Statistics& statistics) const override {
    return statistics.outputs;
  }

  // Lambda sets the precision that the sums need, so one unit serves all nodes and leaves.
  void choose_units(const Statistics& statistics, NodeSums& sums) const override {
    std::fill_n(sums.units, sums.channels, statistics.unit);
  }
  bool needs_own_units(const NodeSums&, std::int64_t, double) const override { return false; }
  bool is_precise(double, std::int64_t) const override { return true; }

  std::size_t weight_channels(const Statistics& statistics, const NodeSums&) const override {
    return statistics.outputs;
  }

  const ImpurityKernels& impurity_kernels(const NodeSums&) const override {
    return kernels<GradientImpurity>();
  }

  // The gradients' squares over the sum of the hessians, already in the node's terms.
  void add_noise(const Statistics& statistics, const NodeSums& sums,
                 RowSquares& squares) const override {
    squares.add_all([&, share = 1 / sums.weight / sums.scale](Row row) {
      const double* own = statistics.values + row * statistics.width() + statistics.outputs;
      return share * std::inner_product(own, own + statistics.outputs, own, 0.0);
    });
  }
  double noise_in_node(double noise, double) const override { return noise; }

  // Lambda leaves a category only a share of its freedom, in each output.
  double freedom(const Statistics& statistics, const Cells& cells,
                 std::span<const Row> present) const override {
    double shares = 0;
    for (const Row cell : present) {
      for (std::size_t k = 0; k < statistics.outputs; ++k) {
        const double hessian = cells.at(k, cell) / statistics.unit;
        shares += hessian / (hessian + statistics.l2);
      }
    }
    return StatisticType::freedom(statistics, cells, present) * (shares / present.size());
  }

  // The Newton step.
  double leaf_value(const LeafSums& leaf, std::size_t output) const override {
    return leaf.shares[leaf.outputs + output] / (leaf.shares[output] + leaf.l2);
  }

  // Stored as labels are. The hessian is shared between "no" and "yes" so that, if those stand for
  // minus and plus the largest step, their mean is G / H or as near as it can be.
  void write_sums(const LeafSums& leaf, Ragged& sums) const override {
    for (std::size_t k = 0; k < leaf.outputs; ++k) {
      const double hessian = leaf.shares[k];
      const double lead =
          std::clamp(leaf.shares[leaf.outputs + k] / largest_step, -hessian, hessian);
      add_entry(sums, 2 * k, (hessian - lead) / 2);
      add_entry(sums, 2 * k + 1, (hessian + lead) / 2);
    }
  }

  // This impurity has no natural zero. In its place a node keeps the gain of all the splits from
  // there down, so that importances can be had as for any other tree.
  void revise_impurities(std::span<const std::int32_t> right,
                         const std::function<LeafSums(std::size_t)>& leaf,
                         std::span<double> impurity) const override {
    std::size_t leaves = (right.size() + 1) / 2, channels = 0;
    double l2 = 0;
    // In reverse preorder, a split finds the sums of its two sides on top of the stack.
    std::vector<double> stack, gains(right.size());
    for (std::size_t node = right.size(); node-- > 0;) {
      const bool is_leaf = right[node] < 0;
      if (is_leaf) {
        const LeafSums sums = leaf(--leaves);
        channels = 2 * sums.outputs;
        l2 = sums.l2;
        stack.insert(stack.end(), sums.shares.begin(), sums.shares.begin() + channels);
      } else {
        const auto top = stack.end() - channels;
        std::transform(top, stack.end(), top - channels, top - channels, std::plus());
        stack.erase(top, stack.end());
      }
      gains[node] = promised_gain(std::span(stack).last(channels), l2, trusted_step_);
      impurity[node] = 0;
      if (is_leaf) continue;
      const double gain = std::max(gains[node + 1] + gains[right[node]] - gains[node], 0.0);
      impurity[node] = gain + impurity[node + 1] + impurity[right[node]];
    }
  }

  const MonotonicKernels* monotonic_kernels() const override {
    return &kernels<GradientMonotonic>();
  }

 private:
  double trusted_step_;
};

class RegressionGradientStatistic final : public GradientStatistic {
 public:
  using GradientStatistic::GradientStatistic;

  // Stored as targets are: the hessian is the weight, and the Newton step is the mean.
  void write_sums(const LeafSums& leaf, Ragged& sums) const override {
    add_entry(sums, 0, leaf.shares[0]);
    add_entry(sums, 1, leaf.shares[0] * leaf_value(leaf, 0));
  }
};

}  // namespace

const StatisticType& gradient_statistic() {
  static constexpr GradientStatistic type(safe_step);
  return type;
}

const StatisticType& log_link_statistic() {
  static constexpr RegressionGradientStatistic type(safe_step);
  return type;
}

const StatisticType& residual_statistic() {
  static constexpr RegressionGradientStatistic type(HUGE_VAL);
  return type;
}

}  // namespace adaboost

// What the channels of a statistic mean: all that the tree grower needs to know of it.
//
// A new statistic is a subclass in a file of this folder, and a table of ImpurityKernels. A type
// has no state. It is asked once per node, feature or batch of rows, never per row or per bin. The
// defaults suit a statistic whose channels are all weights.
#pragma once

#include <cmath>
#include <functional>

#include "kernels/training/monotonic.hpp"
#include "kernels/training/sums.hpp"
#include "learners/statistic/sums.hpp"

namespace adaboost {

class RowSquares;
struct RowSet;
struct Statistics;

struct StatisticTraits {
  // The layout. By class, a row has one value, which counts in the channel of its class. Otherwise
  // it counts in every channel.
  bool by_class = false;
  // How many values a row stores for each output. The sizes of the first `outputs` add up to its
  // weight.
  std::size_t values_per_output = 1;
  // Output k has a weight of its own, in channel k, and its weighted target in channel outputs + k.
  bool weighs_each_output = false;
  // Its impurity depends on a Criterion.
  bool has_criteria = false;
  // Statistics::unit serves all nodes, so none is added up in double precision to choose its own.
  bool has_fixed_unit = false;
  // Its first channel is above 0 in every row, which is how a random cut finds the cells with rows.
  bool takes_random_cuts = false;
  // A node of one row has no impurity, so it needs no sums in fixed point.
  bool one_row_is_pure = false;
  // No impurity is below this, so a node that reaches it is pure.
  double least_impurity = 0;
  // A split that gains less, in the node's terms, is refused.
  double least_gain = -HUGE_VAL;
};

class StatisticType : public StatisticTraits {
 public:
  struct Channels {
    std::size_t first, count;
  };

  // Rows.

  // How a row's channels follow from its values.
  virtual RowValues::Form form(const Statistics&) const { return RowValues::Form::plain; }
  // How many of a row's values, from the first, are in proportion to its weight.
  virtual std::size_t weighted_values(const Statistics& statistics) const;
  // How many more channels it takes to bound the impurity of the cuts inside a cell.
  virtual std::size_t bound_channels(const Statistics&) const { return 0; }

  // Adding up a node.

  // What to take from the values of some rows, at least one, before they are summed.
  virtual double centre(const Statistics&, const RowSet&) const { return 0; }
  // How far the centre must move for `reals` to keep their digits; 0 if they do.
  virtual double centre_error(const NodeSums&) const { return 0; }
  // Sets `units`, so that the node's totals nearly fill 64 bits. It may read `reals`, unless the
  // unit is fixed.
  virtual void choose_units(const Statistics& statistics, NodeSums& sums) const;
  // Sets `unit_values`, `weight` and `scale` from the totals and the units.
  virtual void normalise(const Statistics& statistics, NodeSums& sums) const;
  // How many of a node's channels, from the first, add up to its weight.
  virtual std::size_t weight_channels(const Statistics&, const NodeSums& sums) const {
    return sums.channels;
  }
  // What a weight of 1 in the node's terms stands for.
  virtual double weight_scale(const NodeSums& sums) const { return sums.scale; }
  // Whether its parent's units and centre would blur the choice of a node's split.
  virtual bool needs_own_units(const NodeSums& sums, std::int64_t rows, double impurity) const;
  // Whether a leaf's total is precise enough to be stored without adding up its rows again.
  virtual bool is_precise(double total, std::int64_t rows) const;

  // Choosing a split.

  virtual const ImpurityKernels& impurity_kernels(const NodeSums& sums) const = 0;
  // Rounds a gain's share of the root's scale, so that equal gains of two nodes stay equal. `gain`
  // is in the node's terms.
  virtual double round_gain(double /*gain*/, double share) const {
    return std::nearbyint(share / tie);
  }
  // The channels that each give an order of a feature's categories.
  virtual Channels ordering_channels(const Statistics& statistics, const NodeSums& sums) const;
  // Adds each row's part of what pure noise gains per degree of freedom of a split.
  virtual void add_noise(const Statistics& statistics, const NodeSums& sums,
                         RowSquares& squares) const;
  // That sum in the node's terms, given the node's Gini impurity or its like.
  virtual double noise_in_node(double noise, double impurity) const { return noise * impurity; }
  // The degrees of freedom of parting all the categories that are `present` among some cells.
  virtual double freedom(const Statistics&, const Cells&, std::span<const Row> present) const {
    return static_cast<double>(present.size() - 1);
  }

  // Leaves.

  // Puts a leaf's shares in the units of the caller's targets.
  virtual void restore_units(const Statistics&, std::span<double> /*shares*/) const {}
  // The constant that fits a leaf's rows best in one output, before any rule limits or scales it.
  virtual double leaf_value(const LeafSums& leaf, std::size_t output) const = 0;
  // Appends the sums that the model keeps of a leaf.
  virtual void write_sums(const LeafSums& leaf, Ragged& sums) const = 0;
  // May replace the impurities that the model keeps of a tree's nodes. `right` is as in Trees, and
  // `leaf` gives the sums of a leaf by its number in preorder, which hold until its next call.
  virtual void revise_impurities(std::span<const std::int32_t> /*right*/,
                                 const std::function<LeafSums(std::size_t)>& /*leaf*/,
                                 std::span<double> /*impurity*/) const {}

  // Monotonic constraints, which need two classes or one output. The defaults suit a first channel
  // that is a weight, and a second that is the weight times the value.

  // Null if the statistic takes no constraints.
  virtual const MonotonicKernels* monotonic_kernels() const { return nullptr; }
  // A leaf value in a node's terms.
  virtual double value_in_node(const Statistics&, const NodeSums&, double value) const {
    return value;
  }
  // What a leaf's value weighs in a mean with others.
  virtual double value_weight(const LeafSums& leaf) const { return leaf.shares[0] + leaf.l2; }
  // The sums of a leaf of the same weight and another value. They point to `shares`.
  virtual LeafSums with_value(const LeafSums& leaf, double value,
                              std::span<double, 2> shares) const;

 protected:
  explicit constexpr StatisticType(const StatisticTraits& traits) : StatisticTraits(traits) {}
  ~StatisticType() = default;

  // Sets `unit_values` in the units of the rows' values, and `weight`.
  void weigh(const Statistics& statistics, NodeSums& sums) const;
};

// One weight a row, which counts in the channel of its class.
const StatisticType& class_statistic();
// Each label's weight if it is negative, then each label's if it is positive.
const StatisticType& label_statistic();
// w, w z and w z^2, where z is a row's target less the node's centre, in units of `target_unit`.
const StatisticType& target_statistic();
// Each output's hessian, then each one's negative gradient, then perhaps its size.
const StatisticType& gradient_statistic();
// The same in regression, for a score that is the logarithm of the target, or the target itself.
const StatisticType& log_link_statistic();
const StatisticType& residual_statistic();

}  // namespace adaboost

#include "learners/tree/stopping.hpp"

namespace adaboost {

Split* StoppingRules::split_to_make(const Node& node, Arena& arena) const {
  if (!node.split) return nullptr;
  const TreeContext& context = *context_;
  const double gain = node.impurity - node.split->impurity;
  if (gain < context.type().least_gain) return nullptr;
  if (context.criterion == Criterion::error && gain <= tie) return constant_stump(node, arena);
  const double least = context.options.min_impurity_decrease;
  if (least == 0) return node.split;
  const double unit = context.statistics.target_unit;
  const double decrease = (gain + tie) * (node.sums.scale / context.root_weight);
  return decrease >= least / unit / unit ? node.split : nullptr;
}

// No split lowers the error. At the root of two classes on a grid, Harrington's first candidate
// then wins: a threshold below every value, which gives all rows one vote.
Split* StoppingRules::constant_stump(const Node& node, Arena& arena) const {
  const Statistics& statistics = context_->statistics;
  const bool has_two_classes = statistics.by_class() && statistics.channels == 2;
  if (node.depth > 0 || context_->options.n_steps == 0 || !has_two_classes) return nullptr;
  for (const std::int32_t feature : node.features) {
    const Bins& bins = context_->data.bins[feature];
    if (bins.edges.size() < 2 || bins.below_grid == bins.edges[0]) continue;
    // Its empty leaf votes against the other, whichever order a constraint asks for.
    if (!context_->options.monotonic.empty() && context_->options.monotonic[feature] != 0) continue;
    const std::int64_t nothing[2] = {};
    Split* split = new (arena.take<Split>(1)) Split;
    split->feature = feature;
    split->impurity = node.impurity;
    split->threshold = bins.below_grid;
    split->saw_missing = true;
    split->left_totals = arena.copy(nothing, 2);
    return split;
  }
  return nullptr;
}

}  // namespace adaboost

#include "learners/tree/tree_writer.hpp"

#include <cfloat>

#include "learners/tree/router.hpp"

namespace adaboost {

namespace {

// Gradients are stored as labels are: the hessians, shared between no and yes so that the mean of
// minus and plus this much is G / H, as far as it can be.
constexpr double largest_response = 4;

void write_sums(const Statistics& statistics, const LeafSums& leaf, Ragged& sums) {
  const std::size_t count = leaf.shares.size(), outputs = statistics.outputs;
  if (statistics.of_targets()) {
    add_entry(sums, 0, leaf.shares[0]);
    add_entry(sums, 1, leaf.shares[1] + leaf.shares[0] * leaf.centre);
  } else if (statistics.of_gradients()) {
    for (std::size_t k = 0; k < outputs; ++k) {
      const double hessian = leaf.shares[k];
      const double lead =
          std::clamp(leaf.shares[outputs + k] / largest_response, -hessian, hessian);
      add_entry(sums, 2 * k, (hessian - lead) / 2);
      add_entry(sums, 2 * k + 1, (hessian + lead) / 2);
    }
  } else if (statistics.kind == Statistics::Kind::labels) {
    for (std::size_t k = 0; k < count; ++k)
      add_entry(sums, k, leaf.shares[k % 2 * outputs + k / 2]);
  } else {
    for (std::size_t k = 0; k < count; ++k) add_entry(sums, leaf.channels[k], leaf.shares[k]);
  }
}

LeafSums shares_of(const TreeContext& context, const NodeSums& measure,
                   std::vector<double>& shares) {
  const Statistics& statistics = context.statistics;
  shares.resize(measure.channels);
  for (std::size_t k = 0; k < shares.size(); ++k) shares[k] = measure.sums[k] / context.root_weight;
  if (statistics.of_targets()) shares[1] *= statistics.spread;
  return {{measure.source, measure.channels},
          shares,
          measure.centre * statistics.spread,
          statistics.l2 / context.root_weight};
}

// Twice the fall in loss that a node's Newton steps promise. Past a step of 2 in log odds the
// quadratic is no guide, and would credit a rare class's first split with many times its due.
double promised_gain(std::span<const double> sums, double l2) {
  const std::size_t outputs = sums.size() / 2;
  double gain = 0;
  for (std::size_t k = 0; k < outputs; ++k) {
    const double hessian = sums[k] + l2, gradient = std::abs(sums[outputs + k]);
    const double step = std::min(gradient / hessian, 2.0);
    gain += step * (2 * gradient - step * hessian);
  }
  return gain;
}

// Gradients have gains, but no impurity with a natural zero. What stands for that of a node is the
// gain of all the splits from there down.
void write_gains(const TreeContext& context, std::span<const Node* const> leaves, std::size_t root,
                 Trees& trees) {
  const std::size_t channels = 2 * context.statistics.outputs;
  const double l2 = context.statistics.l2 / context.root_weight;
  const std::span<double> impurity = std::span(trees.impurity).subspan(root);
  // In reverse preorder, a split finds the sums of its two sides on top of the stack.
  std::vector<double> stack, shares, gains(impurity.size());
  for (std::size_t node = impurity.size(), leaf = leaves.size(); node-- > 0;) {
    const std::int32_t right = trees.right[root + node];
    if (right < 0) {
      shares_of(context, leaves[--leaf]->measure, shares);
      stack.insert(stack.end(), shares.begin(), shares.begin() + channels);
    } else {
      const auto top = stack.end() - channels;
      std::transform(top, stack.end(), top - channels, top - channels, std::plus());
      stack.erase(top, stack.end());
    }
    gains[node] = promised_gain(std::span(stack).last(channels), l2);
    impurity[node] = right < 0 ? 0
                               : std::max(gains[node + 1] + gains[right] - gains[node], 0.0) +
                                     impurity[node + 1] + impurity[right];
  }
}

}  // namespace

void write_tree(const TreeContext& context, const Node& root, const Voter& vote, Trees& trees,
                std::vector<const Node*>& leaves) {
  const std::size_t first = trees.feature.size();
  const double spread = context.statistics.spread;
  std::vector<double> shares;
  // Each node waits with the number of its parent if it is a right child.
  std::vector<std::pair<const Node*, std::ptrdiff_t>> stack{{&root, -1}};
  leaves.clear();
  while (!stack.empty()) {
    const auto [node, parent] = stack.back();
    stack.pop_back();
    const std::size_t number = trees.feature.size();
    if (parent >= 0) trees.right[parent] = static_cast<std::int32_t>(number - first);
    const Split* split = node->left ? node->split : nullptr;
    trees.feature.push_back(split ? split->feature : -1);
    trees.threshold.push_back(split ? split->threshold : 0);
    trees.right.push_back(-1);
    trees.missing_left.push_back(split && split->missing_left);
    trees.rows.push_back(node->size);
    const double impurity = node->impurity * (node->measure.scale / context.root_weight);
    trees.impurity.push_back(std::clamp(impurity * spread * spread, 0.0, DBL_MAX));
    if (split) {
      for (const Row code : listed_levels(*split)) trees.categories.push_back(code - 1);
      std::sort(trees.categories.begin() + trees.category_start.back(), trees.categories.end());
      stack.emplace_back(node->right, number);
      stack.emplace_back(node->left, -1);
    } else if (node->size > 0) {
      const LeafSums sums = shares_of(context, node->measure, shares);
      write_sums(context.statistics, sums, trees.sums);
      vote(sums, trees.votes);
    } else {
      // Only the grid's constant stump has an empty leaf. It answers the other class.
      const std::size_t before = trees.votes.value.size();
      vote(shares_of(context, root.right->measure, shares), trees.votes);
      for (double& value : std::span(trees.votes.value).subspan(before)) value = -value;
    }
    if (!split) leaves.push_back(node);
    trees.category_start.push_back(std::ssize(trees.categories));
    trees.sums.start.push_back(std::ssize(trees.sums.index));
    trees.votes.start.push_back(std::ssize(trees.votes.index));
  }
  if (context.statistics.of_gradients()) write_gains(context, leaves, first, trees);
  trees.start.push_back(std::ssize(trees.feature));
}

}  // namespace adaboost

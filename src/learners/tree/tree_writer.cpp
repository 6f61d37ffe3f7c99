#include "learners/tree/tree_writer.hpp"

#include <cfloat>

#include "learners/tree/router.hpp"
#include "learners/tree/sums/leaf_sums.hpp"

namespace adaboost {

void write_tree(const TreeContext& context, const Node& root, const Voter& vote, Trees& trees,
                std::vector<const Node*>& leaves) {
  const std::size_t first = trees.feature.size();
  const double unit = context.statistics.target_unit;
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
    const double impurity = node->impurity * (node->sums.scale / context.root_weight);
    trees.impurity.push_back(std::clamp(impurity * unit * unit, 0.0, DBL_MAX));
    if (split) {
      for (const Row code : listed_categories(*split)) trees.categories.push_back(code - 1);
      std::sort(trees.categories.begin() + trees.category_start.back(), trees.categories.end());
      stack.emplace_back(node->right, number);
      stack.emplace_back(node->left, -1);
    } else if (node->size > 0) {
      const LeafSums sums = leaf_sums(context, node->sums, shares);
      context.type().write_sums(sums, trees.sums);
      vote(sums, trees.votes);
    } else {
      // Only the grid's constant stump has an empty leaf. It votes for the other class.
      const std::size_t before = trees.votes.value.size();
      vote(leaf_sums(context, root.right->sums, shares), trees.votes);
      for (double& value : std::span(trees.votes.value).subspan(before)) value = -value;
    }
    if (!split) leaves.push_back(node);
    trees.category_start.push_back(std::ssize(trees.categories));
    trees.sums.start.push_back(std::ssize(trees.sums.index));
    trees.votes.start.push_back(std::ssize(trees.votes.index));
  }
  const auto sums_of_leaf = [&](std::size_t leaf) {
    return leaf_sums(context, leaves[leaf]->sums, shares);
  };
  context.type().revise_impurities(std::span(trees.right).subspan(first), std::cref(sums_of_leaf),
                                   std::span(trees.impurity).subspan(first));
  trees.start.push_back(std::ssize(trees.feature));
}

}  // namespace adaboost

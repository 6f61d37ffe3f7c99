#include "prediction/forest.hpp"

#include <cfloat>
#include <cmath>
#include <stdexcept>

namespace adaboost {

namespace {

// A node's offset in a tile of keys, up to twice the positions times group_rows, must fit 32 bits.
constexpr std::size_t feature_limit = std::size_t{1} << 27;

UsedColumns columns_used_by(const ModelView& model, const MemberRange& members) {
  const TreesView& trees = model.trees;
  const std::int32_t* features = trees.feature.data();
  UsedColumns used(model.levels.size(), features + trees.start[members.first_tree],
                   features + trees.start[members.first_tree + members.trees.size()]);
  if (used.size() >= feature_limit) {
    throw std::length_error("A model may split on fewer than 2^27 features.");
  }
  return used;
}

}  // namespace

CategorySplit CategorySplit::of(const TreesView& trees, std::int64_t node, std::uint32_t position) {
  const std::int32_t* categories = trees.categories.data();
  CategorySplit split{
      {categories + trees.category_start[node], categories + trees.category_start[node + 1]},
      0,
      position,
      trees.missing_left[node] != 0};
  for (const std::int32_t code : split.listed) {
    if (code < 64) split.first_listed |= std::uint64_t{1} << code;
  }
  return split;
}

template <>
double narrow<double>(double threshold) {
  return threshold;
}

template <>
float narrow<float>(double threshold) {
  if (threshold > FLT_MAX) return std::isinf(threshold) ? INFINITY : FLT_MAX;
  if (threshold < -FLT_MAX) return -INFINITY;
  const auto nearest = static_cast<float>(threshold);
  return nearest > threshold ? std::nextafter(nearest, -INFINITY) : nearest;
}

Forest::Forest(const ModelView& model, const MemberRange& members)
    : used(columns_used_by(model, members)) {
  const TreesView& source = model.trees;
  const std::int64_t* start = &source.start[members.first_tree];
  nodes.resize(start[members.trees.size()] - start[0]);
  detail.resize(nodes.size());
  reserve_bulk(leaf_origin, (nodes.size() + members.trees.size()) / 2);

  // The model's nodes come in preorder. The top of `pending` says where the next one belongs.
  struct Place {
    std::uint32_t node, depth;
  };
  std::vector<Place> pending;
  std::uint32_t next = 0;
  for (std::size_t index = 0; index < members.trees.size(); ++index) {
    Tree tree{next++, 0, 0};
    double rows = 0, steps = 0;
    pending.push_back({tree.root, 0});
    for (std::int64_t origin = start[index]; origin < start[index + 1]; ++origin) {
      const auto [node, depth] = pending.back();
      pending.pop_back();
      const std::int32_t feature = source.feature[origin];
      if (feature < 0) {
        nodes[node] = {HUGE_VAL, 0, node};
        detail[node] = static_cast<std::uint32_t>(leaf_origin.size()) - first_leaf.back();
        leaf_origin.push_back(static_cast<std::uint32_t>(origin));
        tree.depth = std::max(tree.depth, depth);
        rows += static_cast<double>(source.rows[origin]);
        steps += static_cast<double>(source.rows[origin]) * depth;
        continue;
      }
      nodes[node] = {source.threshold[origin],
                     static_cast<std::uint32_t>(used.position_of[feature] * group_rows), next};
      if (model.levels[feature] > 0) {
        detail[node] = by_category + static_cast<std::uint32_t>(category_splits.size());
        category_splits.push_back(CategorySplit::of(source, origin, position_of(node)));
      } else {
        detail[node] = source.missing_left[origin] ? missing_goes_left : missing_goes_right;
      }
      pending.push_back({next + 1, depth + 1});
      pending.push_back({next, depth + 1});
      next += 2;
    }
    tree.usual_depth = static_cast<std::uint32_t>(steps / std::max(rows, 1.0));
    steps_per_row += tree.usual_depth + 1;
    trees.push_back(tree);
    first_leaf.push_back(static_cast<std::uint32_t>(leaf_origin.size()));
    most_depth = std::max(most_depth, tree.depth);
    most_leaves = std::max(most_leaves, leaves_of(index));
  }
}

}  // namespace adaboost

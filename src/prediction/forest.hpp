// The trees of a range of members, rearranged for prediction: the two children of a split lie side
// by side, and a split names its feature by its place in a tile (see tiles.hpp). Every way of
// scoring is compiled from this form. A tree's leaves are numbered from 0, left to right.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "model/view.hpp"
#include "platform/buffer.hpp"
#include "prediction/member_range.hpp"
#include "prediction/tiles.hpp"

namespace adaboost {

// The largest T that is at most `threshold`, so that comparing in T is exact.
template <class T>
T narrow(double threshold);

// The test of a numeric split, without a branch. Every comparison with NaN is false.
template <bool missing_left, class Value, class Threshold>
bool goes_right_of(Value value, Threshold threshold) {
  return missing_left ? value > threshold : !(value <= threshold);
}

// In a complete tree whose nodes are numbered level by level from 1, the path that reaches the node
// `at` and then turns left to the end: a number of `depth` bits, the highest for the root.
constexpr std::size_t leftmost_path(std::size_t at, std::size_t depth) {
  return (at << (depth + 1 - std::bit_width(at))) - (std::size_t{1} << depth);
}

// A row moves to `child`, or to the node after it if it goes right. A leaf is its own child.
struct ForestNode {
  double threshold;
  std::uint32_t offset;  // where its feature's values begin within a tile's group
  std::uint32_t child;
};

// A split on a categorical feature. The listed codes go to the side that missing values do not
// take.
struct CategorySplit {
  static CategorySplit of(const TreesView& trees, std::int64_t node, std::uint32_t position);

  std::span<const std::int32_t> listed;
  std::uint64_t first_listed;  // the listed codes below 64, as bits
  std::uint32_t position;      // of its feature in a tile
  bool missing_left;

  // One more than the largest listed code.
  std::int32_t code_limit() const { return listed.empty() ? 0 : listed.back() + 1; }
  // Anything but a listed code goes with the missing values.
  bool goes_right(double value) const {
    const std::int32_t code = value >= 0 && value < 0x1p30 ? static_cast<std::int32_t>(value) : 0;
    const bool found =
        code < 64 ? first_listed >> code & 1 : std::ranges::binary_search(listed, code);
    return (found & (code == value)) == missing_left;
  }
};

// It refers to the model's arrays, which must outlive it.
struct Forest {
  Forest(const ModelView& model, const MemberRange& members);

  // How a split routes a row, which `detail` holds. A numeric split has one of the first two
  // values, and the split category_splits[i] has by_category + i.
  enum Routing : std::uint32_t { missing_goes_left, missing_goes_right, by_category };
  struct Tree {
    std::uint32_t root;
    std::uint32_t depth;
    std::uint32_t usual_depth;  // the mean over the training rows, rounded down
  };

  bool is_leaf(std::uint32_t node) const { return nodes[node].child == node; }
  // For a split: the tile position of its feature.
  std::uint32_t position_of(std::uint32_t node) const { return nodes[node].offset / group_rows; }
  bool splits_by_category(std::uint32_t node) const {
    return !is_leaf(node) && detail[node] >= by_category;
  }
  const CategorySplit& category_split(std::uint32_t node) const {
    return category_splits[detail[node] - by_category];
  }
  // The number of the first leaf at or below a node.
  std::uint32_t leftmost_leaf(std::uint32_t node) const {
    while (!is_leaf(node)) node = nodes[node].child;
    return detail[node];
  }
  std::uint32_t leaves_of(std::size_t tree) const {
    return first_leaf[tree + 1] - first_leaf[tree];
  }
  // A tree's nodes run from its root to this.
  std::uint32_t end_of(std::size_t tree) const {
    return trees[tree].root + 2 * leaves_of(tree) - 1;
  }

  UsedColumns used;
  std::vector<Tree> trees;
  Buffer<ForestNode> nodes;
  Buffer<std::uint32_t> detail;  // per node: a split's routing, or a leaf's number
  std::vector<CategorySplit> category_splits;
  // Per tree and one more: how many leaves the earlier trees have.
  std::vector<std::uint32_t> first_leaf{0};
  std::vector<std::uint32_t> leaf_origin;         // per leaf: its node in the model
  std::uint32_t most_leaves = 0, most_depth = 0;  // of any one tree
  double steps_per_row = 0;  // about how many nodes a row visits in all the trees
};

}  // namespace adaboost

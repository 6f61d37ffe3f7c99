// Some of a model's trees, rearranged for sending rows down them. A tree's leaves are numbered from
// 0, left to right.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/model.hpp"
#include "platform/buffer.hpp"
#include "prediction/tiles.hpp"

namespace adaboost {

// The members begin:end, and which entries of their stores they are.
struct MemberRange {
  MemberRange(const Model& model, std::size_t begin, std::size_t end);

  std::size_t first_tree, first_linear;
  std::vector<std::size_t> trees, linears;  // indices of members
};

// The largest T that is at most `threshold`, so that comparing in T is exact.
template <class T>
T narrow(double threshold);

// A row moves to `child`, or to the node after it if its value is above the threshold. A leaf is
// its own child and has an infinite threshold, so rows that have arrived may go on stepping.
template <class T>
struct WalkNode {
  T threshold;
  std::uint32_t offset;  // of its slot within a tile's group
  std::uint32_t child;
};

struct CategorySplit {
  std::span<const std::int32_t> listed;
  std::uint64_t first_listed;  // the codes below 64, as bits
  bool missing_left;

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
  Forest(const Model& model, const MemberRange& members);

  // What `detail` holds for a split. From `by_category` on, it picks one of `category_splits`.
  enum Rule : std::uint32_t { missing_goes_left, missing_goes_right, by_category };
  struct Tree {
    std::uint32_t root;
    std::uint32_t depth;
    std::uint32_t usual_depth;  // the mean over the training rows, rounded down
  };

  bool is_leaf(std::uint32_t node) const { return nodes[node].child == node; }
  // The number of the first leaf at or below a node.
  std::uint32_t leftmost_leaf(std::uint32_t node) const {
    while (!is_leaf(node)) node = nodes[node].child;
    return detail[node];
  }
  std::uint32_t leaves_of(std::size_t tree) const {
    return first_leaf[tree + 1] - first_leaf[tree];
  }

  Slots slots;
  std::vector<Tree> trees;
  Buffer<WalkNode<double>> nodes;
  Buffer<std::uint32_t> detail;  // per node: a split's rule, or a leaf's number
  std::vector<CategorySplit> category_splits;
  // Per tree and one more: how many leaves the earlier trees have.
  std::vector<std::uint32_t> first_leaf{0};
  std::vector<std::uint32_t> leaf_origin;  // per leaf: its node in the model
  std::uint32_t most_leaves = 0;
  double steps_per_row = 0;
};

}  // namespace adaboost

// Sends one row down many complete trees, a tree in each lane. prediction/tree_lanes.hpp has the
// method.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// The trees of a group, which fill a vector.
constexpr std::size_t lane_trees = 16;
// The groups of one call.
constexpr std::size_t most_lane_groups = 32;
// A node is the top bits of its threshold's key, and below them the index of its feature's key.
// The row's keys have those low bits clear.
constexpr std::uint32_t most_lane_keys = 256;
// The keys that one shuffle can look up. Their array is padded to whole pages.
constexpr std::size_t lane_key_page = 32;

struct LaneTrees {
  // Both are groups x 2^depth x lane_trees. A tree's root is its node 1, and the children of i are
  // 2i and 2i + 1. A path is a number of `depth` bits, the highest for the root.
  const std::uint32_t* nodes;
  const std::uint8_t* leaf_of_path;  // three more bytes may be read
  std::size_t groups, depth;
};

struct LaneKeys {
  const std::uint32_t* keys;
  std::size_t pages;
  std::uint32_t index_mask;  // the bits of a node's index that count; at least those within a page
};

struct TreeLaneKernels {
  // Writes each tree's leaf. `tied` gets a bit for each tree in which the row's key equalled a
  // node's, whose leaf may be wrong. It is null unless the instruction set has wide shuffles.
  void (*descend)(const LaneTrees& trees, LaneKeys keys, std::uint32_t* leaves,
                  std::uint16_t* tied);
};

}  // namespace adaboost

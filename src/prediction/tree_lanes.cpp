#include "prediction/tree_lanes.hpp"

#include <bit>
#include <cmath>

#include "kernels/prediction/tree_lanes.hpp"
#include "platform/dispatch.hpp"
#include "prediction/traversal/keys.hpp"

namespace adaboost {

namespace {

// A leaf's number must fit a byte.
constexpr std::uint32_t most_depth = 8;
// Padding may multiply the leaves by this much, and the tables then take about as many bytes as
// the forest.
constexpr std::size_t most_growth = 8;
// With fewer, most lanes would be idle.
constexpr std::size_t least_trees = lane_trees / 2;
// A split that pads a tree is above every key. NaN that goes right is above every other split.
constexpr std::uint32_t padding = 0 - most_lane_keys, above_all_splits = padding - most_lane_keys;

static_assert(std::numeric_limits<float>::is_iec559);  // so a double too large becomes infinity

std::uint32_t rounded_key(double value) { return key_of(static_cast<float>(value)) & padding; }

template <class T>
std::uint32_t exact_leaf(const Forest& forest, std::size_t tree, const T* row,
                         std::ptrdiff_t column_stride) {
  std::uint32_t node = forest.trees[tree].root;
  while (!forest.is_leaf(node)) {
    const double value = row[forest.used.column[forest.position_of(node)] * column_stride];
    const bool missing_right = forest.detail[node] == Forest::missing_goes_right;
    node = forest.nodes[node].child +
           ((value > forest.nodes[node].threshold) | (std::isnan(value) & missing_right));
  }
  return forest.detail[node];
}

}  // namespace

bool TreeLanes::is_available() { return kernels<TreeLaneKernels>().descend != nullptr; }

std::optional<TreeLanes> TreeLanes::compile(const Forest& forest, const LeafValues& values) {
  const std::size_t trees = forest.trees.size(), depth = forest.most_depth;
  if (trees < least_trees || depth > most_depth ||
      trees << depth > most_growth * forest.first_leaf.back() || !forest.category_splits.empty() ||
      2 * forest.used.size() > most_lane_keys || values.table().width > most_width) {
    return std::nullopt;
  }
  TreeLanes lanes(forest, values);
  const std::size_t paths = std::size_t{1} << depth;
  lanes.nodes_.assign(round_up(trees, lane_trees) * paths, padding);
  lanes.leaf_of_path_.assign(lanes.nodes_.size(), 0);
  lanes.second_keys_ = static_cast<std::uint32_t>(std::bit_ceil(forest.used.size()));
  const auto index_of_key = [&](std::uint32_t node) {
    return forest.position_of(node) +
           (forest.detail[node] == Forest::missing_goes_right) * lanes.second_keys_;
  };
  for (std::size_t tree = 0; tree < trees; ++tree) {
    const std::size_t first = tree / lane_trees * lane_trees * paths + tree % lane_trees;
    const auto place = [&](auto& self, std::uint32_t node, std::size_t at) -> void {
      if (forest.is_leaf(node)) {
        const std::size_t path = leftmost_path(at, depth);
        lanes.leaf_of_path_[first + path * lane_trees] =
            static_cast<std::uint8_t>(forest.detail[node]);
        return;
      }
      lanes.nodes_[first + at * lane_trees] =
          rounded_key(forest.nodes[node].threshold) | index_of_key(node);
      for (const int side : {0, 1}) self(self, forest.nodes[node].child + side, 2 * at + side);
    };
    place(place, forest.trees[tree].root, 1);
  }
  return lanes;
}

template <class T>
void TreeLanes::add(const T* row, std::ptrdiff_t column_stride, double* scores) const {
  alignas(cache_line_bytes) std::uint32_t keys[most_lane_keys] = {};
  const std::vector<std::int32_t>& columns = forest_.used.column;
  bool has_missing = false;
  for (std::size_t position = 0; position < columns.size(); ++position) {
    const T value = row[columns[position] * column_stride];
    const bool is_missing = std::isnan(value);
    keys[position] = is_missing ? 0 : rounded_key(value);
    keys[second_keys_ + position] = is_missing ? above_all_splits : keys[position];
    has_missing |= is_missing;
  }
  // Without NaN the second keys repeat the first, so their pages need not be looked in.
  const bool needs_second = has_missing || second_keys_ < lane_key_page;
  const LaneKeys lane_keys{
      keys, round_up(needs_second * second_keys_ + columns.size(), lane_key_page) / lane_key_page,
      (needs_second ? most_lane_keys : second_keys_) - 1};
  const std::size_t total = forest_.trees.size(), depth = forest_.most_depth;
  constexpr std::size_t trees_at_once = most_lane_groups * lane_trees;
  for (std::size_t first = 0; first < total; first += trees_at_once) {
    const std::size_t trees = std::min(trees_at_once, total - first);
    const std::size_t groups = round_up(trees, lane_trees) / lane_trees;
    alignas(cache_line_bytes) std::uint32_t leaves[trees_at_once];
    std::uint16_t tied[most_lane_groups];
    kernels<TreeLaneKernels>().descend(
        {&nodes_[first << depth], &leaf_of_path_[first << depth], groups, depth}, lane_keys, leaves,
        tied);
    for (std::size_t group = 0; group < groups; ++group) {
      for (unsigned lanes = tied[group]; lanes != 0; lanes &= lanes - 1) {
        const std::size_t tree = group * lane_trees + std::countr_zero(lanes);
        leaves[tree] = exact_leaf(forest_, first + tree, row, column_stride);
      }
    }
    kernels<LeafKernels<std::uint32_t>>().add(
        votes_, {leaves, 1, &forest_.first_leaf[first], trees, 1}, scores);
  }
}

template void TreeLanes::add(const float*, std::ptrdiff_t, double*) const;
template void TreeLanes::add(const double*, std::ptrdiff_t, double*) const;

}  // namespace adaboost

// The terms that the parts of the tree grower share.
//
// A node's sums are 64-bit fixed point. They are then exact, so they do not depend on the order of
// the rows, the threads or the shards, and a child's can be had by subtraction. Each node is scored
// as if it weighed 1, which makes one tolerance serve all.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/sorted_bins.hpp"
#include "learners/training_target.hpp"
#include "learners/tree/options.hpp"
#include "platform/random.hpp"

namespace adaboost {

// What holds for all nodes of one tree.
struct TreeContext {
  const Dataset& data;
  SortedBins& sorted;
  const TreeOptions& options;
  Statistics statistics;
  Criterion criterion;
  std::span<const std::int32_t> features;  // those allowed, increasing
  bool has_many_levels;                    // in some feature
  std::span<const double> copies;          // per row, unless each stands for one
  double root_weight = 0;

  // Whether sums have one more channel, which counts the rows.
  bool counted() const { return options.min_samples_leaf > 1; }
  // How many fixed-point amounts a row has; see kernels/training/sums.hpp.
  std::size_t stride() const {
    const std::size_t used = statistics.by_class() ? 1 : statistics.channels + counted();
    return used <= 2 ? used : used <= 4 ? 4 : (used + 7) / 8 * 8;
  }
  // Whether a cell's sums bound the impurity of the cuts inside it.
  bool has_bounds() const { return !statistics.of_gradients() || statistics.has_sizes(); }
  // No impurity is below this. That of gradients is -G^2 / (H + lambda), and has no floor.
  double least_impurity() const { return statistics.of_gradients() ? -HUGE_VAL : 0; }
  bool is_pure(double impurity) const { return impurity <= least_impurity() + tie; }
  const Communicator& communicator() const { return data.rows.problem.communicator; }
};

// The sums of a node. Classes that it lacks have no channel.
struct NodeSums {
  std::size_t channels = 0;
  // Each has one entry per channel. `source` and `totals` have one more, for the count of rows.
  std::uint32_t* source = nullptr;  // the channel in the statistics
  std::int64_t* totals = nullptr;
  double* units = nullptr;  // fixed-point units per unit of a row's value
  double* worth = nullptr;  // see CutSums
  double* sums = nullptr;   // in double precision and with their factors, if they were so added
  double weight = 0;
  double scale = 0;   // what an impurity of 1 stands for
  double centre = 0;  // targets: what they are measured from
};

struct Split {
  std::int32_t feature = -1;
  double impurity = 0;  // of both sides, in the node's terms
  // Numeric: bins up to `code` go left, or only the part of that bin up to the threshold.
  Code code = 0;
  bool inside = false;
  double threshold = 0;
  Row last_left =
      0;  // inside: the row of that bin, as SortedBins orders it, that ends the left part
  // Categorical: the node's codes, the first `left_levels` of which go left.
  std::span<const Row> levels;
  std::size_t left_levels = 0;
  bool saw_missing = false;
  bool missing_left = false;
  const std::int64_t* left_totals = nullptr;
};

using Histogram = Buffer<std::int64_t>;

struct Node {
  RowSet rows;
  std::int64_t size = 0;  // over all shards
  std::size_t depth = 0;
  Key key = 0;
  NodeSums measure;
  double impurity = 0;     // in the node's terms
  Split* split = nullptr;  // the best, which is taken only if there are children
  Histogram* histogram = nullptr;
  Node* left = nullptr;
  Node* right = nullptr;
};

}  // namespace adaboost

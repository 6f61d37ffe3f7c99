// What the parts of the tree grower share: the tree context, nodes and splits.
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
  bool has_many_categories;                // in some feature
  std::span<const double> copies;          // per row, unless each stands for one
  bool has_bounds;                         // a cell's sums bound the impurity of the cuts inside it
  double root_weight = 0;                  // set by the finder that adds up the root

  // Whether sums have one more channel, which counts the rows.
  bool counted() const { return options.min_samples_leaf > 1; }
  // How many fixed-point amounts a row has; see kernels/training/sums.hpp.
  std::size_t stride() const {
    const std::size_t used = statistics.by_class() ? 1 : statistics.channels + counted();
    return used <= 2 ? used : used <= 4 ? 4 : (used + 7) / 8 * 8;
  }
  const StatisticType& type() const { return *statistics.type; }
  // The output whose leaf values monotonic constraints put in order: of classes, the second.
  std::size_t ordered_output() const { return statistics.by_class() ? 1 : 0; }
  bool is_pure(double impurity) const { return impurity <= type().least_impurity + tie; }
  const Communicator& communicator() const { return data.rows.problem.communicator; }
};

struct Split {
  std::int32_t feature = -1;
  // Of both sides, in the node's terms: the node's impurity less the gain.
  double impurity = 0;
  // Numeric: bins up to `code` go left. If the split is `inside` that bin, only its rows up to the
  // threshold do, of which `last_left` is the last in the order of SortedBins.
  Code code = 0;
  bool inside = false;
  double threshold = 0;
  Row last_left = 0;
  // Categorical: the node's codes, the first `left_categories` of which go left.
  std::span<const Row> categories;
  std::size_t left_categories = 0;
  bool saw_missing = false;  // the node has missing values, so the search chose their side
  bool missing_left = false;
  const std::int64_t* left_totals = nullptr;  // in the channels and units of the node's sums
};

using Histogram = Buffer<std::int64_t>;

// The streams of random numbers that are derived from a node's key.
enum NodeStream {
  left_stream,
  right_stream,
  feature_order_stream,
  allowed_features_stream,
  cut_stream
};

// The leaf values that the constrained splits above a node leave to it.
struct ValueRange {
  double low = -HUGE_VAL, high = HUGE_VAL;
  bool has_an_end() const { return low > -HUGE_VAL || high < HUGE_VAL; }
};

struct Node {
  RowSet rows;            // this worker's
  std::int64_t size = 0;  // how many rows it has over all workers
  std::size_t depth = 0;
  Key key = 0;  // of its random choices and its children's keys
  ValueRange range = {};
  bool by_histogram = false;  // which finder it belongs to; otherwise that of row lists
  bool is_searched = false;   // its finder has set the fields from here to `split`
  NodeSums sums = {};         // leaf_sums.hpp makes a leaf value of them
  double impurity = 0;        // in the node's terms
  // Those that its split may use, increasing. They are set only if a split is looked for.
  std::span<const std::int32_t> features = {};
  Split* split = nullptr;          // the best; a final leaf has none
  Histogram* histogram = nullptr;  // kept while the node is open, for a child to inherit
  Node* left = nullptr;
  Node* right = nullptr;
};

}  // namespace adaboost

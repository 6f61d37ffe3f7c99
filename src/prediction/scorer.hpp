// Scores a matrix with a range of members. It picks a way to add up the trees, by their shape and
// the number of rows, and compiles that way when it is first needed:
//
// - StumpList, for a few dense rows and numeric stumps;
// - TreeLanes, for a few dense rows and shallow numeric trees;
// - BatchScorer, for many rows, and trees that are not huge or test one or two features;
// - Traversal, for everything else.
//
// Every way gives the same bits: a row adds up its trees in order (or exactly: see quantum.hpp),
// then its perceptrons, and last the intercept.
#pragma once

#include <optional>

#include "platform/lazy.hpp"
#include "prediction/batch/batch_scorer.hpp"
#include "prediction/destination.hpp"
#include "prediction/perceptrons.hpp"
#include "prediction/row_count.hpp"
#include "prediction/stump_list.hpp"
#include "prediction/traversal/traversal.hpp"
#include "prediction/tree_lanes.hpp"

namespace adaboost {

// It refers to the model, which must outlive it.
class Scorer {
 public:
  // `quantum` is the exact_quantum of these members, or of a range that includes them.
  Scorer(const ModelView& model, const MemberRange& members, double quantum);

  void score(const Matrix& matrix, const Destination& destination, ThreadPool& pool) const;

  const Forest forest;
  const Traversal traversal;
  const std::optional<Perceptrons> perceptrons;

 private:
  // Each returns null unless its way is the one for this many rows.
  const BatchScorer* batch_scorer_for(std::size_t rows) const;
  const TreeLanes* tree_lanes_for(std::size_t rows) const;
  // Returns false, and does nothing, unless the rows can be scored one by one where they lie.
  template <class T>
  bool score_in_place(const T* values, const Matrix& matrix, const Destination& destination) const;
  template <class T>
  void score_tiles(const Matrix& matrix, const Destination& destination, ThreadPool& pool) const;

  std::size_t outputs_;
  bool any_order_;  // the sums of the trees are exact
  bool can_list_;
  LeafValues values_;
  RowCount rows_seen_;
  Lazy<std::unique_ptr<BatchScorer>> batch_scorer_;  // null if it does not suit the trees
  Lazy<StumpList> stump_list_;
  Lazy<std::optional<TreeLanes>> tree_lanes_;
};

}  // namespace adaboost

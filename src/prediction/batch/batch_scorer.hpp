// Scores many rows, a batch of 512 at a time. kernels/prediction/batch.hpp defines the terms.
//
// RankBytes turns a batch into byte columns. StepTables then scores stumps, and TermTables trees on
// one or two features, by looking those bytes up. CompleteTrees and BitSlicedTrees score other
// trees by logic on their bits. Their work grows with the number of splits and not with the depth,
// so large trees are left to Traversal.
#pragma once

#include <array>
#include <memory>

#include "platform/lazy.hpp"
#include "prediction/batch/bit_sliced_trees.hpp"
#include "prediction/batch/complete_trees.hpp"
#include "prediction/batch/step_tables.hpp"
#include "prediction/batch/term_tables.hpp"

namespace adaboost {

class BatchScorer {
 public:
  // Returns null unless these trees can be scored in batches, and faster than by traversal.
  // `any_order` says that their sums are exact: see exact_quantum.
  static std::unique_ptr<BatchScorer> compile(const Forest& forest, const LeafValues& values,
                                              bool any_order);

  // Whether these rows are enough to beat a traversal, in a batch that costs as much however few
  // it has.
  bool beats_traversal(std::size_t rows) const;
  // In nanoseconds.
  double row_cost() const;

  // One thread's share of a call.
  template <class T>
  class PerThread {
   public:
    PerThread(const BatchScorer& batch_scorer, const TileSource& source);
    // Adds to the scores of at most batch_rows rows.
    void add(std::size_t begin, std::size_t rows, double* scores, ThreadPool& pool, int thread);

   private:
    const BatchScorer& shared_;
    std::vector<Strip> strips_;
    std::size_t tile_rows_;
    TileReader<T> reader_;
    Buffer<std::uint32_t> space_;  // the byte columns, and then scratch space
  };

 private:
  BatchScorer(const Forest& forest, const LeafValues& values, const RankBytes::Options& options)
      : forest_(forest), values_(values), rank_bytes_(forest, values, options) {}

  const WireTests& wire_tests(bool has_missing) const;

  const Forest& forest_;
  const LeafValues& values_;
  RankBytes rank_bytes_;
  std::optional<TermTables> terms_;
  bool signs_ = false;         // each tree has two votes, and they may be added in any order
  bool merged_ = false;        // step tables are used, and not bit-sliced trees
  bool are_complete_ = false;  // bit-sliced trees take the form of CompleteTrees
  // For rows without missing values, which need less work, and for rows with.
  std::array<Lazy<StepTables>, 2> tables_;
  std::array<Lazy<WireTests>, 2> wire_tests_;
  std::array<Lazy<CompleteTrees>, 2> complete_;
  std::array<Lazy<BitSlicedTrees>, 2> bit_sliced_;
};

}  // namespace adaboost

// Scores many rows with small trees: turns them into planes, which step tables or a circuit read.
#pragma once

#include <array>

#include "platform/lazy.hpp"
#include "prediction/batch/bit_sliced_trees.hpp"
#include "prediction/batch/step_tables.hpp"

namespace adaboost {

class BatchScorer {
 public:
  // Whether sweeping these trees is possible, and faster than walking them. `any_order` says that
  // their sums are exact: see exact_quantum.
  static bool suits(const Forest& forest, bool any_order);

  BatchScorer(const Forest& forest, const LeafValues& values, bool any_order);

  // In nanoseconds.
  double row_cost() const;

  // One thread's share of a call.
  template <class T>
  class Worker {
   public:
    Worker(const BatchScorer& sweeper, const Source& source);
    // Adds to the scores of at most sweep_rows rows.
    void add(std::size_t begin, std::size_t rows, double* scores, ThreadPool& pool, int thread);

   private:
    const BatchScorer& sweeper_;
    std::vector<Strip> strips_;
    std::size_t tile_rows_;
    TileReader<T> reader_;
    Buffer<std::uint32_t> space_;
  };

 private:
  const Forest& forest_;
  const LeafValues& values_;
  RankBytes planes_;
  bool signs_, merged_;
  // For rows without missing values, which need less work, and for rows with.
  std::array<Lazy<StepTables>, 2> tables_;
  std::array<Lazy<BitSlicedTrees>, 2> circuits_;
};

}  // namespace adaboost

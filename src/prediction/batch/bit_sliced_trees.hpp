// Evaluates trees by bitwise logic, on a whole batch of rows at once. kernels/prediction/batch.hpp
// defines byte columns, and wires.hpp beside it wires and forks.
//
// 1. The byte columns are transposed into wires.
// 2. Each of a rank's two digits is compared with all its values. The test of a numeric split is
//    then a choice between two wires by a third.
// 3. A split lies between two neighbouring leaves. Its boundary is the wire of the rows that end to
//    the right of it, whether or not they pass through it. Two earlier boundaries enclose the
//    split's leaves, and its test chooses between them: one fork per split, in a tree of any shape.
// 4. The number of a row's leaf is the count of the boundaries that hold the row.
// 5. The numbers are transposed back into bytes, the result columns, which index tables of votes.
//
// Every row pays for every split, so the largest trees are left to traversal.
#pragma once

#include <vector>

#include "kernels/prediction/wires.hpp"
#include "prediction/batch/rank_bytes.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

class BitSlicedTrees {
 public:
  // The results of a tree's forks must have 16-bit offsets.
  static constexpr std::uint32_t most_leaves = (1 << 16) / wire_words - 2;

  // A result column holds the number of the leaf that each row reaches in one tree. With `signs`,
  // which is for trees that have two votes each and may be added in any order, it serves eight
  // trees: each bit tells which vote one of them gives.
  BitSlicedTrees(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values,
                 bool signs, bool has_missing);

  // How many bytes `add` works in, beginning with the byte columns.
  std::size_t space() const { return (first_result_ + results_) * sizeof(Wire); }
  // Adds to the scores of the rows of the byte columns, which it overwrites.
  void add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  class Builder;

  // Some trees whose forks run together. Each field is one past the last of them.
  struct Pass {
    std::uint32_t end_tree, end_fork;
  };

  std::size_t trees_at_once() const;
  void tabulate_signs(const Forest& forest);
  void add_votes(Wire* columns, std::size_t first_tree, std::size_t trees, std::size_t rows,
                 double* scores) const;

  // The wires are the byte columns, their comparisons, the result columns, and the forks' results.
  std::size_t byte_column_count_, first_result_ = 0, results_ = 0;
  std::size_t bits_per_tree_;  // in the result columns: 1 for signs, or else 8 or 16
  std::vector<Comparison> comparisons_;
  std::vector<Exclusion> exclusions_;
  Buffer<Fork> forks_;
  std::vector<Pass> passes_;
  // Per tree, its boundaries from left to right. For signs, only those where the vote changes.
  Buffer<Result> boundaries_;
  std::vector<std::uint32_t> first_boundary_{0};
  std::vector<std::uint32_t>
      first_entry_;               // per table of votes and one more: its start in `table_`
  Buffer<double> sums_of_signs_;  // with `signs`: the sum of the votes for each result byte
  LeafTable table_;
};

}  // namespace adaboost

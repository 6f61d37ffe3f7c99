// Evaluates trees by bitwise logic, on a whole batch of rows at once. kernels/prediction/batch.hpp
// defines byte columns, wires and gates.
//
// 1. The byte columns are transposed into wires.
// 2. Each half of a rank byte is compared with all 16 of its values. The test of a numeric split
//    then takes one gate.
// 3. Each bit of a tree's answer takes at most one gate per split, which chooses between the
//    answers of the split's two sides.
// 4. The answers are transposed back into bytes, the result columns, which index tables of votes.
//
// Every row pays for every split, so this suits small trees: see BatchScorer::suits.
#pragma once

#include <vector>

#include "prediction/batch/rank_bytes.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

class BitSlicedTrees {
 public:
  // A result column holds the number of the leaf that each row reaches in one tree. With `signs`,
  // which is for trees that have two votes each and may be added in any order, it serves eight
  // trees: each bit tells which vote one of them gives.
  BitSlicedTrees(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values,
                 bool signs, bool has_missing);

  // How many bytes `add` works in, beginning with the byte columns.
  std::size_t space() const { return space_; }
  // Adds to the scores of the rows of the byte columns, which it overwrites.
  void add(std::uint32_t* wires, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  class Builder;

  std::size_t byte_column_count_, space_ = 0;
  std::vector<Gate> gates_;
  std::vector<GateRun> runs_;
  // Per pass, which computes a few result columns, and one more: where its runs begin. The first
  // pass also makes the comparisons of step 2.
  std::vector<std::size_t> first_run_{0};
  std::vector<std::uint32_t> first_entry_;  // per result column and one more: its start in `table_`
  Buffer<double> sums_of_signs_;  // with `signs`: the sum of the votes for each result byte
  LeafTable table_;
};

}  // namespace adaboost

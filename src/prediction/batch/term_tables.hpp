// Scores trees that test one or two numeric features each, such as the terms of an additive model.
//
// The leaf that a row reaches in such a tree depends only on the row's one or two ranks, so it is
// stored in a table, and the time does not grow with the leaves. The votes are then added tree by
// tree, as a traversal adds them.
#pragma once

#include <optional>
#include <vector>

#include "prediction/batch/rank_bytes.hpp"

namespace adaboost {

class TermTables {
 public:
  // Per tree, whether it tests two features; or nothing, if some tree is not a term. Pairs should
  // be kept apart in the rank bytes, or their grids would be as fine as the single terms.
  static std::optional<std::vector<bool>> find_pairs(const Forest& forest);
  // Returns nothing if a feature has too many thresholds for one rank, or if the tables would be
  // much larger than the trees.
  static std::optional<TermTables> compile(const Forest& forest, const RankBytes& rank_bytes,
                                           const LeafValues& values);

  // How many bytes `add` works in, beginning with the byte columns.
  std::size_t space() const;
  // Adds to the scores of the rows of the byte columns.
  void add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  TermTables(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values)
      : byte_column_count_(rank_bytes.size()),
        first_leaf_(forest.first_leaf.data()),
        votes_(values.table()) {}

  std::size_t byte_column_count_;
  const std::uint32_t* first_leaf_;
  LeafTable votes_;
  std::vector<Digit> digits_;
  Buffer<std::uint16_t> leaves_;
  // Per tree and one more: where its digits and its table of leaves begin.
  std::vector<std::size_t> first_digit_{0}, first_entry_{0};
};

}  // namespace adaboost

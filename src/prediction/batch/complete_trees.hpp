// Bit-sliced trees for the case that all are shallow and fairly full, as trees grown to a fixed
// depth are.
//
// Each tree is padded to a complete one with splits that send every row left. A row's turn at one
// level is then the answer of the test that its earlier turns pick, and its path is the index of
// its vote. All trees of one depth take the same operations, which keep their results in registers,
// so a split costs about half of what it does in BitSlicedTrees.
#pragma once

#include <vector>

#include "prediction/batch/wire_tests.hpp"

namespace adaboost {

// It refers to `tests`, which must outlive it.
class CompleteTrees {
 public:
  static bool suits(const Forest& forest, const WireTests& tests, const LeafValues& values);
  CompleteTrees(const Forest& forest, const RankBytes& rank_bytes, const WireTests& tests,
                const LeafValues& values);

  // How many bytes `add` works in, beginning with the byte columns.
  std::size_t space() const;
  // Adds to the scores of the rows of the byte columns, which it overwrites.
  void add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  const WireTests& wire_tests_;
  std::size_t width_;
  bool by_offsets_;  // see WireKernels::paths_by_offsets
  // Per tree and one more: where its entries begin. A tree of depth d has 2^d of each kind.
  std::vector<std::uint32_t> first_entry_{0};
  Buffer<ShortTest> tests_;
  Buffer<double> votes_;  // entries x width
};

}  // namespace adaboost

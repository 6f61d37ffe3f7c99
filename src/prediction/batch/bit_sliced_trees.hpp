// A forest as gates on wires (see kernels/prediction/batch.hpp), whose outputs are planes of bytes
// again.
//
// Comparing a plane's bytes with a constant takes one gate, once each half of the byte has been
// compared with all sixteen of its values. Each bit of a tree's answer then takes at most one gate
// per split, which chooses between the answers of its two sides.
#pragma once

#include <vector>

#include "prediction/batch/rank_bytes.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

class BitSlicedTrees {
 public:
  // An output plane tells one tree's leaf. With `signs`, for trees that have two votes each and may
  // be added in any order, it tells which vote each of eight trees gives.
  BitSlicedTrees(const Forest& forest, const RankBytes& planes, const LeafValues& values,
                 bool signs, bool has_missing);

  // How many bytes `add` works in, beginning with the planes.
  std::size_t space() const { return space_; }
  // Adds to the scores of the rows of the planes, which it overwrites.
  void add(std::uint32_t* wires, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  class Builder;

  std::size_t planes_, space_ = 0;
  std::vector<Gate> gates_;
  std::vector<GateRun> runs_;
  // Per batch of output planes and one more. The first batch also prepares the comparisons.
  std::vector<std::size_t> first_run_{0};
  std::vector<std::uint32_t> first_entry_;  // per output plane and one more
  Buffer<double> sums_of_signs_;
  LeafTable table_;
};

}  // namespace adaboost

// Scores many rows with small trees, by the kernels of kernels/sweep.hpp. Stumps need no sweep:
// those that share a plane merge into one table of votes, which the plane's bytes index.
#pragma once

#include <vector>

#include "model/leaf_values.hpp"
#include "model/planes.hpp"

namespace adaboost {

class Sweeper {
 public:
  // Whether sweeping these trees is possible, and faster than walking them.
  static bool suits(const Forest& forest);

  // `any_order` says that the trees are stumps whose sums are exact.
  Sweeper(const Forest& forest, const LeafValues& values, bool any_order);

  // One thread's share of a call.
  template <class T>
  class Worker {
   public:
    Worker(const Sweeper& sweeper, const Source& source);
    // Adds to the scores of at most sweep_rows rows.
    void add(std::size_t begin, std::size_t rows, double* scores, Team& team, int lane);

   private:
    const Sweeper& sweeper_;
    std::size_t tile_rows_;
    TileReader<T> reader_;
    Buffer<std::uint8_t> planes_, leaves_;
  };

 private:
  std::vector<std::uint32_t> list_splits();
  void merge_stumps();

  const Forest& forest_;
  const LeafValues& values_;
  std::vector<SweepSplit> splits_;
  std::vector<std::uint32_t> first_split_{0};  // per tree, and one more
  Planes planes_;
  // If the stumps are merged: the tables, and where each plane's begins.
  Buffer<double> merged_;
  std::vector<std::uint32_t> first_entry_;
};

}  // namespace adaboost

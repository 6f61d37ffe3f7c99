// Turns the splits of a forest into tests of bytes, and rows into those bytes: see
// kernels/sweep.hpp.
#pragma once

#include <span>
#include <vector>

#include "kernels/sweep.hpp"
#include "model/forest.hpp"

namespace adaboost {

class Planes {
 public:
  // Fills in the plane and the test of `splits`, which stand for the forest's `nodes`.
  Planes(const Forest& forest, std::span<const std::uint32_t> nodes, std::span<SweepSplit> splits);

  // The numeric planes come first.
  std::size_t size() const { return ranks_.size() + subsets_.size(); }
  bool has_categories() const { return !subsets_.empty(); }
  bool is_numeric(std::size_t plane) const { return plane < ranks_.size(); }
  // A plane's bytes are less than this. In a numeric plane the largest stands for NaN.
  std::uint32_t byte_limit(std::size_t plane) const;

  // Fills the first `units` of each plane from a tile.
  template <class T>
  void fill(const T* tile, std::size_t units, std::uint8_t* bytes) const;

 private:
  // Each bit of a byte tells whether a row goes right at one split.
  struct SubsetPlane {
    std::uint32_t offset;
    std::uint32_t bits;
    // By code. All planes of a feature have as many entries; the last serves every other value.
    std::vector<std::uint8_t> bytes;
  };
  struct Use {
    double threshold;
    std::uint32_t node;
    SweepSplit* split;
  };

  void add_ranks(const Forest& forest, std::span<Use> uses);
  void add_subsets(const Forest& forest, std::span<Use> uses);

  std::size_t slots_;
  std::vector<RankPlane> ranks_;
  std::vector<double> double_thresholds_;
  std::vector<float> float_thresholds_;
  std::vector<SubsetPlane> subsets_;
};

}  // namespace adaboost

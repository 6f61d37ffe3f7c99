// Turns the splits of a forest into tests of bytes, and rows into those bytes: see
// kernels/prediction/batch.hpp.
#pragma once

#include <span>
#include <vector>

#include "kernels/prediction/batch.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

constexpr std::size_t units_of(std::size_t rows) { return (rows + sweep_unit - 1) / sweep_unit; }

class RankBytes {
 public:
  // A row goes right if its byte in a numeric plane is above `place`, and otherwise if that bit of
  // its byte is set.
  struct Test {
    std::uint32_t plane, place;
  };

  RankBytes(const Forest& forest, const LeafValues& values);

  // Whether a node is a split whose leaves do not all vote alike. In discrete boosting a third of
  // the splits do not matter, and only those that do have a test.
  bool matters(std::uint32_t node) const { return tests_[node].plane != no_plane; }
  Test test(std::uint32_t node) const { return tests_[node]; }

  // The numeric planes come first.
  std::size_t size() const { return ranks_.size() + subsets_.size(); }
  bool is_numeric(std::size_t plane) const { return plane < ranks_.size(); }
  // A plane's bytes are less than this. NaN adds one to those of a numeric plane.
  std::uint32_t byte_limit(std::size_t plane, bool has_missing) const;

  // Fills the first `units` of the planes of a strip from its tile.
  template <class T>
  void fill(const T* tile, const Strip& strip, std::size_t units, bool has_missing,
            Upcoming upcoming, std::uint8_t* bytes) const;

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
  };
  static constexpr std::uint32_t no_plane = UINT32_MAX;

  void add_ranks(const Forest& forest, std::span<Use> uses);
  void add_subsets(const Forest& forest, std::span<Use> uses);

  std::vector<Test> tests_;       // per node
  std::vector<RankPlane> ranks_;  // in the order of their slots, as are the subsets
  Buffer<double> double_thresholds_;
  Buffer<float> float_thresholds_;
  std::vector<SubsetPlane> subsets_;
};

}  // namespace adaboost

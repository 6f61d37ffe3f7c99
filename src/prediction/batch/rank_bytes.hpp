// Turns the splits of a forest into tests of bytes, and rows into those bytes.
// kernels/prediction/batch.hpp defines the terms.
//
// A numeric feature gets a rank column per 254 distinct thresholds, or a wide rank per 4,079. A
// categorical one gets a subset column per 8 distinct splits. Equal splits share one test.
#pragma once

#include <span>
#include <vector>

#include "kernels/prediction/batch.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

constexpr std::size_t units_of(std::size_t rows) { return (rows + unit_rows - 1) / unit_rows; }

class RankBytes {
 public:
  // In a rank column, a row goes right if its rank is above `operand`. In a subset column, it goes
  // right if the bit numbered `operand` is set.
  struct Test {
    std::uint32_t byte_column, operand;
  };

  struct Options {
    bool allows_wide = false;
    // Empty, or a flag per tree. The flagged trees share no rank column with the others.
    std::vector<bool> apart;
  };

  RankBytes(const Forest& forest, const LeafValues& values, const Options& options);

  // Whether a node is a split whose leaves do not all vote alike. In discrete boosting a third of
  // the splits do not matter, and only those that do have a test.
  bool matters(std::uint32_t node) const { return tests_[node].byte_column != no_column; }
  Test test(std::uint32_t node) const { return tests_[node]; }

  // The number of byte columns. The rank columns come first.
  std::size_t size() const { return ranks_.size() + subset_bits_.size(); }
  bool is_numeric(std::size_t byte_column) const { return byte_column < ranks_.size(); }
  // Whether a rank column is the high digit of a wide rank. The next column is then its low digit.
  bool is_wide(std::size_t byte_column) const {
    return byte_column + 1 < ranks_.size() && ranks_[byte_column + 1].depth == 0;
  }
  // How many thresholds the wide ranks have in all.
  std::size_t wide_thresholds() const { return wide_thresholds_; }
  // The rank of NaN, which is above that of every number.
  std::uint32_t missing_rank(std::size_t byte_column) const {
    return ranks_[byte_column].missing * (is_wide(byte_column) ? low_digits : 1);
  }
  // The bytes of a column, other than a low digit, are less than this. In a rank column, NaN takes
  // one more value.
  std::uint32_t byte_limit(std::size_t byte_column, bool has_missing) const;

  // Fills the first `units` of the byte columns of a strip from its tile.
  template <class T>
  void fill(const T* tile, const Strip& strip, std::size_t units, bool has_missing,
            Upcoming upcoming, std::uint8_t* bytes) const;

 private:
  // The subset columns of one feature. Each bit of a byte tells whether a row goes right at one
  // split.
  struct Subsets {
    std::uint32_t offset;  // of the feature within a tile's group
    std::int32_t other;    // the code of every value that no split lists
    std::size_t first_column, table_size;
    std::vector<std::uint8_t> tables;  // columns x table_size: the byte for each code
  };
  static constexpr std::uint32_t no_column = UINT32_MAX;

  // Each makes the byte columns of one feature, from all the splits on it.
  void add_ranks(const Forest& forest, std::span<const std::uint32_t> nodes, bool allows_wide);
  void add_subsets(const Forest& forest, std::span<std::uint32_t> nodes);
  // Each appends the rank columns for some distinct, sorted thresholds.
  void add_narrow_rank(std::uint32_t offset, std::span<const double> thresholds);
  void add_wide_rank(std::uint32_t offset, std::span<const double> thresholds);

  std::vector<Test> tests_;        // per node
  std::vector<RankColumn> ranks_;  // in the order of their positions, as are the subsets
  Buffer<double> double_thresholds_;
  Buffer<float> float_thresholds_;
  std::size_t wide_thresholds_ = 0;
  std::vector<Subsets> subsets_;
  std::vector<std::uint8_t> subset_bits_;  // per subset column: how many are in use
};

}  // namespace adaboost

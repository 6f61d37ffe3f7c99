// Scores a few dense rows with shallow numeric trees, sixteen trees to a vector. It reads the
// caller's matrix in place, and allocates nothing.
//
// The trees are padded to complete ones of one depth. A node takes four bytes: the top 24 bits of
// its threshold as a float32 key (see traversal/keys.hpp), and its feature. Rounding keeps the
// order of values, so a comparison of rounded values is right unless they are equal. The few trees
// where that happens are then descended exactly.
#pragma once

#include <optional>

#include "prediction/leaf_values.hpp"

namespace adaboost {

// It refers to its arguments, which must outlive it.
class TreeLanes {
 public:
  // The most scores per row.
  static constexpr std::size_t most_width = 64;

  // Whether the active instruction set has the kernel, without which `add` must not be called.
  static bool is_available();
  // Returns nothing if the trees are too deep or too uneven, or test too many features.
  static std::optional<TreeLanes> compile(const Forest& forest, const LeafValues& values);

  template <class T>
  void add(const T* row, std::ptrdiff_t column_stride, double* scores) const;

 private:
  TreeLanes(const Forest& forest, const LeafValues& values)
      : forest_(forest), votes_(values.table()) {}

  const Forest& forest_;
  LeafTable votes_;
  // A row has a key per position for the splits that send NaN left, and from this index on, a
  // power of two, another for those that send it right.
  std::uint32_t second_keys_ = 0;
  Buffer<std::uint32_t> nodes_;
  Buffer<std::uint8_t> leaf_of_path_;
};

}  // namespace adaboost

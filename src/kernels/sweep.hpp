// Small trees, many rows at a time. Values first become planes: one byte per row, which answers up
// to 254 numeric splits on one feature, or 8 splits by category. Then every row is tested against
// every split of a tree, a vector of bytes at a time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// The length of a plane. Kernels work in whole units of rows.
constexpr std::size_t sweep_rows = 512;
constexpr std::size_t sweep_unit = 64;
// Values that a kernel may read past the last of the thresholds.
constexpr std::size_t threshold_padding = 32;

// A byte is how many of the plane's thresholds lie below the value, or `missing` for NaN. They are
// stored as a complete search tree, level by level, filled up with infinity.
struct RankPlane {
  std::uint32_t offset;  // of its slot within a tile's group
  std::uint32_t first_threshold;
  std::uint8_t depth;
  std::uint8_t missing;
};

// A row's state is the leftmost leaf below the node that it is at. With the splits in preorder, a
// row whose state is `left` is at this split, and takes the state `right` if it goes right.
struct SweepSplit {
  std::uint32_t plane;
  std::uint8_t left, right;
  // It goes right if its byte is above `threshold`. With missing values or categories, it goes
  // right if ((byte + bias) & mask) is above threshold + bias, all modulo 256.
  std::uint8_t threshold, bias, mask;
};

template <class T>
struct RankKernels {
  // Fills the first `units` of each plane from a tile.
  void (*rank)(const T* tile, std::size_t slots, std::size_t units, const RankPlane* planes,
               std::size_t count, const T* thresholds, std::uint8_t* bytes);
  // The codes in one slot of a tile. Whatever is not a whole number below `other` becomes `other`.
  void (*encode)(const T* slot, std::size_t slots, std::size_t units, std::int32_t other,
                 std::int32_t* codes);
};

struct SweepKernels {
  // Writes each row's leaf, a plane per tree. Tree t has the splits starts[t]:starts[t + 1].
  using Sweep = void(const std::uint8_t* planes, std::size_t units, const SweepSplit* splits,
                     const std::uint32_t* starts, std::size_t trees, std::uint8_t* leaves);
  Sweep* plain;
  Sweep* general;
  double split_cost;  // of one split for one row, in steps of a walk
};

}  // namespace adaboost

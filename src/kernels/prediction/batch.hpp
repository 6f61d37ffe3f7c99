// Small trees, many rows at a time. Values first become planes: one byte per row, which answers up
// to 254 numeric splits on one feature, or 8 splits by category. Transposed, a plane is eight wires
// of one bit per row, and on wires a tree is a circuit whose every gate serves all the rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/prediction/tile.hpp"

namespace adaboost {

// The length of a plane. Kernels work in whole units of rows.
constexpr std::size_t sweep_rows = 512;
constexpr std::size_t sweep_unit = 64;
constexpr std::size_t wire_bytes = sweep_rows / 8;
// Values that a kernel may read past the last of the thresholds.
constexpr std::size_t threshold_padding = 32;

// A byte is how many of the plane's thresholds lie below the value, or `missing` for NaN. They are
// filled up with infinity to 2^depth and stored twice: as a search tree, level by level, which
// leaves its last place empty, and then in order.
struct RankPlane {
  std::uint32_t offset;  // of its slot within a tile's group
  std::uint32_t first_threshold;
  std::uint8_t depth;
  std::uint8_t missing;
};

// Gives test ? yes ^ flip : no, bit by bit. Wires are named by their offsets in words.
struct Gate {
  std::uint32_t test, yes, no;
  std::uint32_t flip;  // no bit or all
};

// So many gates in a row write consecutive wires. The processor then knows early where a result
// goes, which takes a third less time than reading that from each gate.
struct GateRun {
  std::uint32_t first_out, gates;
};

// A plane as one digit of a byte.
struct Digit {
  std::uint32_t plane;
  std::uint8_t weight;
};

template <class T>
struct RankKernels {
  // Fills the first `units` of each plane from a tile, which begins at `first_slot`.
  void (*rank)(const T* tile, std::size_t first_slot, std::size_t slots, std::size_t units,
               bool has_missing, const RankPlane* planes, std::size_t count, const T* thresholds,
               Upcoming upcoming, std::uint8_t* bytes);
  // The codes in one slot of a tile. Whatever is not a whole number below `other` becomes `other`.
  void (*encode)(const T* slot, std::size_t slots, std::size_t units, std::int32_t other,
                 std::int32_t* codes);
};

struct SweepKernels {
  // Turns planes into wires, lowest bit first, or wires back into planes.
  void (*transpose)(std::uint32_t* planes, std::size_t count);
  // Returns the gate after those of the `count` runs.
  const Gate* (*run)(const Gate* gates, const GateRun* runs, std::size_t count,
                     std::uint32_t* wires);
  // Writes the first `units` of one plane: the sum of the digits times their weights.
  void (*pack)(const std::uint8_t* planes, std::size_t units, const Digit* digits,
               std::size_t count, std::uint8_t* packed);
};

}  // namespace adaboost

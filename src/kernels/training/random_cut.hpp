// The kernel that finds a feature's one random cut in a node, without scoring the others.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// Cells with their channels side by side. The first channel is 0 only in a cell without rows.
struct PackedCells {
  const std::int64_t* sums;
  std::size_t stride;  // from one cell to the next
  std::size_t count;
};

struct RandomCutKernels {
  // How many of the cells have rows.
  std::size_t (*count_occupied)(const PackedCells& cells);
  // Adds up the cells as far as the `occupied`-th that has rows, counted from 1, into `stride`
  // sums. Returns how many cells that took.
  std::size_t (*add_up_to)(const PackedCells& cells, std::size_t occupied, std::int64_t* sums);
};

}  // namespace adaboost

// The kernel that turns the cells of a histogram into the sums left of each cut.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// Bins are first scored in groups of this many, whose sums fill one 512-bit vector.
constexpr std::size_t group_cells = 8;

// For each channel k, sums[k * pitch + i] becomes start[k] plus the first i cells or groups of
// cells. The last group may be short. Sums may be written up to the next multiple of 8 past i = 1.
struct RunningSums {
  // Either channel k's cells are in a row at cells + layers[k] * layer_step, and the stride is 1,
  // or each cell has all its channels side by side.
  const std::int64_t* cells;
  const std::uint32_t* layers;
  std::size_t layer_step;
  std::size_t stride;
  std::size_t channels;
  std::size_t count;
  bool grouped;
  const std::int64_t* start;
  std::int64_t* sums;
  std::size_t pitch;
};

struct RunningKernels {
  void (*running_sums)(const RunningSums& job);
};

}  // namespace adaboost

// Kernels that add up rows' statistics.
//
// A row has `width` values. In fixed point they are its `stride` amounts: the values times their
// units, then a 1 that counts the row if there is room, then zeros. A stride is 1, 2, 4 or a
// multiple of 8, and a histogram has that many sums side by side in each slot.
#pragma once

#include "kernels/rows.hpp"

namespace adaboost {

// A row of a dense block then fills one cache line.
constexpr std::size_t widest_block = 32;

// Row i has the slots from slots[i * pitch] on.
struct DenseCodes {
  const Code* slots;
  std::size_t features;
  std::size_t pitch;
  bool is_large;  // too large for a core's own cache
};

constexpr std::size_t group_cells = 8;

// For each channel k, sums[k * pitch + i] becomes start[k] plus the first i cells or groups of
// cells. The last group may be short. Sums may be written up to the next multiple of 8 past i = 1.
struct RunningSums {
  // Either channel k's cells are in a row at cells + planes[k] * plane_step, and the stride is 1,
  // or each cell has all its channels side by side.
  const std::int64_t* cells;
  const std::uint32_t* planes;
  std::size_t plane_step;
  std::size_t stride;
  std::size_t channels;
  std::size_t count;
  bool grouped;
  const std::int64_t* start;
  std::int64_t* sums;
  std::size_t pitch;
};

struct RowValues {
  const double* values;
  std::size_t width;
  // Each value stands for two: first come the sizes of a row's negative ones, then its positive
  // ones.
  bool is_signed;
};

struct Spread {
  double sum, least;
};

struct SumKernels {
  // Adds the rows' values to `sums`.
  void (*add_values)(const RowValues& values, const Row* rows, std::size_t count, double* sums);
  // The rows' amounts. The top bit of a row number is ignored. Without `rows` it takes the first
  // `count`, which must have a value for each amount, all in one unit.
  void (*amounts)(const RowValues& values, const double* units, const Row* rows, std::size_t count,
                  std::size_t stride, std::int64_t* amounts);
  // Adds up amounts.
  void (*add_amounts)(const std::int64_t* amounts, std::size_t count, std::size_t stride,
                      std::int64_t* sums);
  // Adds each row's amounts to the slot of each of its features.
  void (*add_dense)(const DenseCodes& codes, const Row* rows, const std::int64_t* amounts,
                    std::size_t count, std::size_t stride, std::int64_t* histogram);
  // The same where row i has the slots starts[i]:starts[i + 1].
  void (*add_sparse)(const std::size_t* starts, const std::uint32_t* slots, const Row* rows,
                     const std::int64_t* amounts, std::size_t count, std::size_t stride,
                     std::int64_t* histogram);
  // Adds the i-th amounts to slot slots[i].
  void (*add_column)(const Code* slots, const std::int64_t* amounts, std::size_t count,
                     std::size_t stride, std::int64_t* histogram);
  // rest = whole - part; `rest` may be `whole`.
  void (*subtract)(const std::int64_t* whole, const std::int64_t* part, std::size_t count,
                   std::int64_t* rest);
  void (*running_sums)(const RunningSums& job);
  // Multiplies the rows' weights by `factor`, and writes how their amounts change. Returns the sum
  // of the changes.
  std::int64_t (*rescale)(double* weights, const Row* rows, std::size_t count, double factor,
                          double unit, std::int64_t* changes);
  // Multiplies all weights by `factor`, and returns the sum of their amounts.
  std::int64_t (*scale)(double* weights, std::size_t count, double factor, double unit);
  // Of at least one value.
  Spread (*spread)(const double* values, std::size_t count);
};

}  // namespace adaboost

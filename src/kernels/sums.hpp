// Kernels that add up rows' statistics.
//
// A row has `width` values. In fixed point they are its `stride` amounts: the values times their
// units, then a 1 that counts the row if there is room, then zeros. A stride is 1, 2, 4 or a
// multiple of 8, and a histogram has that many sums side by side in each slot.
#pragma once

#include "kernels/rows.hpp"

namespace adaboost {

struct RowValues {
  const double* values;
  std::size_t width;
  // Each value stands for two: first the sizes of a row's negative ones, then its positive ones.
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

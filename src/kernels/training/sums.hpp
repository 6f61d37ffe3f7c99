// Kernels that add up rows' statistics.
//
// A row's stored values stand for one number per channel. In fixed point those are its `stride`
// amounts: the numbers times their units, then a 1 that counts the row if there is room, then
// zeros. A stride is 1, 2, 4 or a multiple of 8, and a histogram has that many sums side by side in
// a slot.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

struct RowValues {
  // How the channels follow from a row's `width` values.
  enum class Form {
    plain,       // a channel each
    by_sign,     // two each: first the sizes of the negative values, then the positive values
    with_sizes,  // a channel each, and then the sizes of the second half of them
    moments,     // w and y stand for w, w z and w z^2, where z is y less `centre`
  };

  const double* values;
  std::size_t width;
  Form form = Form::plain;
  double centre = 0;
};

struct SumAndLeast {
  double sum, least;
};

struct SumKernels {
  // Adds the rows' channels to `sums`, but for the sizes of Form::with_sizes.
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
  // The sum and the least of one value or more.
  SumAndLeast (*sum_and_least)(const double* values, std::size_t count);
};

}  // namespace adaboost

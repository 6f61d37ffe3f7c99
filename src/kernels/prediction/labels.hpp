// Picks a class from each row of scores.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

struct LabelKernels {
  // Per row of `width` scores: whether its one output is above `threshold`, or its first largest
  // output.
  void (*label)(const double* scores, std::size_t rows, std::size_t outputs, std::size_t width,
                double threshold, std::int32_t* labels);
};

}  // namespace adaboost

// exp and log of arrays, with the same bits on every processor. `out` may be `in`.
#pragma once

#include <cstddef>

namespace adaboost {

struct MathKernels {
  void (*exp)(const double* in, double* out, std::size_t n);
  void (*log)(const double* in, double* out, std::size_t n);
};

}  // namespace adaboost

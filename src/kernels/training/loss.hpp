// The weighted log loss of scaled scores, and its first two derivatives by the scale.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

struct LossSums {
  double loss;
  double slope;
  double curvature;
};

// Rows per call of `logistic`, at most; and per step of `softmax`.
constexpr std::size_t logistic_rows = 512;
constexpr std::size_t softmax_rows = 32;

// The loss needs a logarithm and the derivatives do not, so it is left at 0 unless `with_loss`.
struct LossKernels {
  // `targets` are the wanted probabilities.
  LossSums (*logistic)(const double* scores, const double* targets, const double* weights,
                       std::size_t rows, double scale, bool with_loss);
  // A row's target is `shared` (per output), plus `own` for its class. `scratch` holds
  // outputs x softmax_rows values.
  LossSums (*softmax)(const double* scores, const std::int32_t* classes, const double* weights,
                      std::size_t rows, std::size_t outputs, const double* shared, double own,
                      double scale, bool with_loss, double* scratch);
};

}  // namespace adaboost

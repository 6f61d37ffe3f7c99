// The gradients, hessians and values of the regression losses.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

// A summary of some numbers' absolute values. No part depends on their order.
struct Sizes {
  double largest = 0;
  std::int64_t exponents = 0;  // the sum of the biased binary exponents
  std::int64_t count = 0;      // of those whose biased exponent is not 0
};

// Some consecutive rows, each of which keeps one number from round to round.
struct RegressionRows {
  std::size_t count;
  const double* weights;
  const double* states;
  const double* targets;  // Poisson only
  double factor;          // multiplies the gradients
  double* values;         // per row, the hessian and the negative gradient
  double unit;
  std::int64_t* totals;  // in fixed point: of the hessians, of the gradients, and of their sizes
};

struct RegressionKernels {
  // Each moves the rows' states by their leaves' entries of a table, and returns the new sizes.
  // A product stays between `least_odds` and its inverse.
  using Move = Sizes (*)(double* states, const Row* leaves, const double* table, std::size_t count);
  Move subtract, multiply;

  // Each sets the values, and adds to the totals. The state is the negative gradient itself, with
  // a hessian of 1; the predicted mean; or the target over the predicted mean.
  using Derive = void (*)(const RegressionRows& rows);
  Derive of_residuals, of_poisson_means, of_gamma_ratios;

  // Each returns the weighted sum of the rows' losses. Only the pinball loss reads `quantile`.
  // The two deviances are given the logarithms of the targets and of the means.
  using Loss = double (*)(const double* targets, const double* scores, const double* weights,
                          std::size_t count, double quantile);
  Loss squared_error, absolute_error, pinball, poisson_deviance, gamma_deviance;
  // The pinball loss of a score of 0 less that of the scores. It keeps its digits beside a huge
  // target.
  Loss pinball_fall;
};

}  // namespace adaboost

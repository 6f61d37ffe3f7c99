// The gradients and hessians of the log loss.
//
// Rows keep their odds, not their scores. A round multiplies those by a factor per leaf, so that no
// row needs an exponential.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

// Odds and probabilities stay this far from 0 and infinity, whatever the learning rate.
constexpr double least_odds = 1e-100;
// A row's hessian is at least this share of its weight, so that every row counts in a sum.
constexpr double least_variance = 1e-10;

// Some consecutive rows of one class.
struct LogitRows {
  std::size_t count;
  std::size_t outputs;
  std::size_t own;        // the class
  const double* weights;  // the sample weights
  // Rows x outputs: what `odds` are multiplied by.
  const double* factors;
  // With one output, the odds against the row's own class; with more, each class's probability.
  double* odds;
  double* values;  // per row, each output's hessian and then each one's negative gradient
  double unit;
  std::int64_t* totals;  // in fixed point: of the hessians, of the gradients, and of their sizes
};

struct LogitKernels {
  // Moves the odds on, sets the values from them, and adds to the totals.
  void (*step)(const LogitRows& rows);
};

}  // namespace adaboost

// The passes over the rows that boosting the pinball loss adds to those of any regression.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

// Some consecutive rows, before a tree's votes have been taken from their residuals.
struct SlopeRows {
  std::size_t count;
  const double* residuals;
  const Row* leaves;
  const double* votes;  // per leaf
  const double*
      shifts;     // per leaf: how far the slopes of its tied rows move, or NaN if it has none
  double weight;  // of the votes
  double quantile;
  double tolerance;  // residuals this close are equal
  double* slopes;
};

struct Range {
  double low, high;
};

struct QuantileKernels {
  // Gives each row the slope of its new residual, unless it is tied or that is 0.
  void (*move_slopes)(const SlopeRows& rows);
  // The least and the greatest value. Without any, they are infinite and the wrong way round.
  Range (*range)(const double* values, std::size_t count);
  // Each value's place among evenly spaced buckets. The ends of the range, which must differ, get
  // the first and the last.
  void (*find_buckets)(const double* values, std::size_t count, Range range, std::size_t buckets,
                       Code* codes);
};

}  // namespace adaboost

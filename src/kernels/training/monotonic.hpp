// Kernels that score cuts again, under monotonic constraints. They take statistics of one output.
//
// A side votes the value nearest to its own within the node's range, and its impurity is its loss
// at that value. That is never less than its free impurity, so the free bounds still hold. It is a
// minimum of linear functions of the sums, and so concave: a cell's corners give a tighter bound.
#pragma once

#include "kernels/training/impurity.hpp"

namespace adaboost {

struct CutConstraints {
  double low, high;  // the node's range, in its own terms
  // Per entry: 1 if the right side's value must be the greater, -1 if the left's, or else 0.
  const double* signs;
  double least_gain;
};

struct MonotonicKernels {
  // The impurity of the whole node, if its value is held from `low` to `high`.
  double (*whole)(const CutSums& sums, double low, double high);
  // Raises what ImpurityKernels::cuts found, to infinity where the sides are out of order or gain
  // too little. An entry without a sign stays as it is if the range has no ends.
  void (*constrain)(const CutSums& sums, const CutConstraints& constraints, double* impurity,
                    double* bound);
};

// For the channels of PairImpurity with two classes, of TargetImpurity and of GradientImpurity.
struct PairMonotonic : MonotonicKernels {};
struct TargetMonotonic : MonotonicKernels {};
struct GradientMonotonic : MonotonicKernels {};

}  // namespace adaboost

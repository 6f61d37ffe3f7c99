// Kernels that score many cuts of one node at once. docs/engine.md derives the bounds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "learners/criterion.hpp"

namespace adaboost {

// Of the rows that a sum covers: their own impurity; that of the rest of the node; or a lower bound
// for the splits that have some part of them as one side.
enum class Side { left, right, any_part };

// Fixed-point sums of the rows to the left of each of many cuts. Kernels work on whole vectors:
// the entries from -1 up to the next multiple of 8 must exist, in the inputs and in the outputs.
struct CutSums {
  Criterion criterion;  // classes and labels only
  std::size_t channels;
  const std::int64_t* totals;  // of the whole node, per channel
  // The value of one unit of each channel, such that the node weighs 1 and its sum of w z^2 is 1.
  const double* unit_values;
  const std::int64_t* left;  // channel k of entry i is left[k * pitch + i]
  std::size_t pitch;
  std::size_t count;
  double* scratch;  // four arrays, `pitch` apart
  // Gradients only. A side's impurity is the sum over the outputs of -G^2 / (H + l2).
  std::size_t outputs;
  double l2;
};

struct ImpurityKernels {
  // The impurity that each cut leaves, or infinity if a side is empty. Unless `bound` is null, also
  // a lower bound for all cuts between the one before and this one.
  void (*cuts)(const CutSums& sums, double* impurity, double* bound);
  // One figure per entry, as `side` says. Where impurity is never negative and never rises by a
  // split, that of the rest of the node is the bound for Side::any_part.
  void (*sides)(const CutSums& sums, Side side, double* impurity);
};

// One table for each thing that the channels can be.
// Two classes, or the negative weight of each label and then the positive.
struct PairImpurity : ImpurityKernels {};
// A weight for each of any number of classes.
struct ClassImpurity : ImpurityKernels {};
// The sums of w, w z and w z^2.
struct TargetImpurity : ImpurityKernels {};
// Each output's H, then each one's G and, for bounds, each one's sum of |g|.
struct GradientImpurity : ImpurityKernels {};

}  // namespace adaboost

// The step of one term of an additive model, from the sums of its cells.
//
// Where boosting takes the best stump, this takes the mean of all stumps, each weighted by the
// square of its gain. One such step does the work of many small ones with random cuts, and running
// sums give it in time proportional to the cells. For a pair, a "stump" cuts both features at once.
//
// Every number stands once per bag, as in term_sums.hpp.
#pragma once

#include <cstddef>

namespace adaboost {

// Of one output.
struct TermCells {
  std::size_t height, width;  // the cells lie row by row; a single feature has a width of 1
  std::size_t unordered;      // of a single feature: the first cells, which step each by itself
  int down, across;           // 1 or -1 if the term may only rise or fall in that direction
  double rate;                // the most of the step that will be taken; at most 1
  const double *gradients, *hessians, *values;
  const double *l2, *unordered_l2;  // one per bag
  double* step;
  double* gain;     // one per bag: that of the best stump is added to it
  double* scratch;  // room for `scratch_per_cell` numbers per cell and bag
};

constexpr std::size_t scratch_per_cell = 3;

struct TermStepKernels {
  void (*single)(const TermCells& cells);
  void (*pair)(const TermCells& cells);
  // Adds `shares` (one per bag) of the step, cut off at `limit`, to the values and to the update,
  // and moves the gradients as the hessians predict.
  void (*take)(std::size_t cells, const double* step, const double* shares, double limit,
               const double* hessians, double* gradients, double* values, double* update);
};

}  // namespace adaboost

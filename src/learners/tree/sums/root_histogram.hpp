// The histogram of all rows, kept from one round to the next for rules that change few weights.
#pragma once

#include "learners/tree/sums/histogram.hpp"

namespace adaboost {

class RootHistogram {
 public:
  // What brings the histogram up to date: nothing, HistogramBlock::follow, or filling it afresh.
  enum class Update { none, follow, fill };

  // Moves on to the round of the context's weight changes. The caller must then make the update.
  Update advance(const TreeContext& context);
  // How many rows it takes to follow the changes.
  static std::size_t rows_to_follow(const WeightChanges& changes);

  // No child may inherit it.
  Histogram* get() { return &histogram_; }

 private:
  Histogram histogram_;
  std::uint64_t round_ = 0;  // of the weights that it holds, unless it is empty
};

}  // namespace adaboost

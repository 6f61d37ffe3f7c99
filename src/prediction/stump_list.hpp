// Scores a few dense rows with stumps. It reads the caller's matrix in place, and allocates
// nothing.
#pragma once

#include <vector>

#include "prediction/leaf_values.hpp"

namespace adaboost {

class StumpList {
 public:
  // For numeric stumps of one output that may be added in any order.
  StumpList(const Forest& forest, const LeafValues& values);

  template <class T>
  double score(const T* row, std::ptrdiff_t column_stride) const;

 private:
  struct Step {
    std::ptrdiff_t column;
    double threshold;
    double votes[2];  // left and right
  };
  // The distinct splits, by the side that missing values take. Stumps with equal splits share one.
  std::vector<Step> missing_left_, missing_right_;
  double constant_ = 0;  // the votes of the stumps whose two sides vote alike
};

}  // namespace adaboost

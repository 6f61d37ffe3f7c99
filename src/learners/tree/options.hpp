#pragma once

#include <cstdint>
#include <vector>

#include "kernels/training/impurity.hpp"

namespace adaboost {

// See `TreeOptions` in python/adaboost_cpp/_engine/backend.py. 0 stands for None.
struct TreeOptions {
  bool has_criterion = false;
  Criterion criterion = Criterion::gini;
  std::size_t max_depth = 1;
  std::size_t max_leaf_nodes = 0;
  std::int64_t min_samples_split = 2;
  std::int64_t min_samples_leaf = 1;
  double min_weight_fraction_leaf = 0;
  double min_impurity_decrease = 0;
  std::size_t max_features = 0;
  std::size_t n_steps = 0;
  std::vector<double> class_weight;
};

}  // namespace adaboost

// Each member's own sample of the rows and features.
#pragma once

#include "data/problem.hpp"
#include "data/sampling.hpp"

namespace adaboost {

// See `BagOptions` in python/adaboost_cpp/_engine/backend.py. 0 stands for None.
struct BagOptions {
  std::size_t n_rows = 0;
  bool bootstrap = false;
  std::size_t n_features = 0;
  bool bootstrap_features = false;
  bool balance = false;
  bool hard = false;
};

// Rows are drawn in the caller's order, so a draw can be repeated without their classes. Any thread
// may draw.
class Draws {
 public:
  Draws(const TrainingRows& rows, const BagOptions& options);

  // How often each training row is drawn.
  void rows(const RoundKeys& keys, Buffer<double>& counts) const;
  std::vector<std::int32_t> features(const RoundKeys& keys) const;

  const Buffer<double> weights;

 private:
  const BagOptions options_;
  const std::size_t feature_count_;
  Bootstrap bootstrap_;
  std::vector<Row> rank_;  // of each training row in the caller's order; empty if that is the same
};

}  // namespace adaboost

// Watching held-out rows, to learn which round was the best.
#pragma once

#include "boosting/running_medians.hpp"
#include "boosting/scores.hpp"

namespace adaboost {

class Validation {
 public:
  Validation(const Problem& problem, std::span<const double> intercept);

  // Takes in one more member, and says whether that makes the best round so far.
  bool add(const Members& member, ThreadPool& pool);

  // Of the probabilities. No member may be added after this.
  double best_scale(ThreadPool& pool);

  // After each round: squared error in regression, and otherwise log loss.
  std::vector<double> losses;
  std::size_t best_rounds = 0;

 private:
  double squared_error(const Members& member, ThreadPool& pool);
  double log_loss(const Members& member, ThreadPool& pool);

  TrainingRows rows_;
  LeafAssignment assignment_;
  RunningMedians medians_;
  double scale_ = 1;

 public:
  Scores scores;
};

}  // namespace adaboost

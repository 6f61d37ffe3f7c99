// Watching held-out rows, to learn which round was the best.
#pragma once

#include "boosting/running_medians.hpp"
#include "boosting/scores.hpp"

namespace adaboost {

class Validation {
 public:
  Validation(const Problem& problem, Aggregation aggregation, std::span<const double> intercept);

  // Takes in one more member, and returns whether that makes the best round so far.
  bool add(const Members& member, ThreadPool& pool);

  // The best scale of the probabilities. No member may be added after this.
  double best_scale(ThreadPool& pool);

  // After each round: squared error in regression, and otherwise log loss.
  std::vector<double> losses;
  std::size_t best_rounds = 0;  // how many members the least loss took

 private:
  // These two take in the member and return the loss.
  double loss_of_median(const Members& member, ThreadPool& pool);
  double loss_of_sum(const Members& member, ThreadPool& pool);
  // predict(row, the caller's number of it) is called once for each row, on any thread.
  template <class Predict>
  double squared_error(ThreadPool& pool, double work, Predict predict) const;
  double log_loss(ThreadPool& pool);

  TrainingRows rows_;
  const Aggregation aggregation_;
  LeafAssignment assignment_;
  RunningMedians medians_;  // of no rows, unless the aggregation is a median
  double scale_ = 1;        // of the probabilities, as far as it has been followed

 public:
  Scores scores;  // kept up only where the aggregation is a sum
};

}  // namespace adaboost

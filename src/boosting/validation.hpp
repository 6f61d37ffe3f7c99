// Watching held-out rows, to learn which round was the best.
#pragma once

#include "boosting/held_out.hpp"
#include "learners/learner.hpp"

namespace adaboost {

class Validation {
 public:
  Validation(const Problem& problem, const BoostOptions& options, const RunOptions& run,
             std::span<const double> intercept, ThreadPool& pool);

  // Takes in one more member, and returns whether that makes the best round so far.
  bool add(const Members& member, ThreadPool& pool);

 private:
  double current_loss(ThreadPool& pool);

  const TrainingRows rows_;
  const RunOptions& run_;
  const double tolerance_;
  std::optional<double> best_loss_, gainful_loss_;

 public:
  const std::unique_ptr<HeldOut> held_out;
  std::vector<double> losses;   // after each round
  std::size_t best_rounds = 0;  // how many members the least loss took
  // The last round that beat the one before it of this kind by more than the tolerance.
  std::size_t gainful_rounds = 0;
};

}  // namespace adaboost

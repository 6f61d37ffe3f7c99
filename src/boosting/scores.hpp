// What the ensemble so far makes of the rows of a problem, in the caller's order.
#pragma once

#include <optional>

#include "boosting/calibration.hpp"
#include "learners/leaf_assignment.hpp"

namespace adaboost {

// The loss of a problem's answers under some weights, which must outlive it.
LogLoss log_loss_of(const Problem& problem, std::span<const double> weights);

class Scores {
 public:
  // They start at the intercept, or at 0 if there is none.
  Scores(const TrainingRows& rows, std::span<const double> intercept);

  // Adds the first `count` members.
  void add(const Members& members, std::size_t count, ThreadPool& pool);
  void add(LeafAssignment& assignment, double weight, ThreadPool& pool);
  // Sets the scores aside, and goes back to them.
  void mark() { marked_ = values; }
  void rewind() { values = marked_; }

  // The weighted share of rows, or of labels, that are wrong.
  double error() const;
  // For a ranking of labels: moves all scores so that 0 parts a row's labels from the others, and
  // returns by how much.
  double centre(ThreadPool& pool);
  void shift(double offset);
  LogLoss& log_loss();

  Buffer<double> values;  // rows x outputs

 private:
  const TrainingRows& rows_;
  Buffer<double> marked_;
  std::optional<LogLoss> log_loss_;
};

}  // namespace adaboost

// What the ensemble so far makes of the rows of a problem, in the caller's order.
#pragma once

#include <optional>

#include "boosting/algorithms.hpp"
#include "boosting/calibration.hpp"
#include "learners/leaf_assignment.hpp"

namespace adaboost {

class Scores {
 public:
  // They start at the intercept, or at 0 if there is none.
  Scores(const TrainingRows& rows, std::span<const double> intercept);

  // Adds the first `count` members.
  void add(const Members& members, std::size_t count, ThreadPool& pool);
  // Adds a member whose leaves are known.
  void add(LeafAssignment& assignment, double weight, ThreadPool& pool);
  // Sets the scores aside, and goes back to them.
  void mark() { marked_ = values; }
  void rewind() { values = marked_; }

  // The weighted share of rows, or of labels, that are wrong.
  double error() const;
  // If the scores only rank labels: moves them all so that 0 best parts a row's labels from the
  // others, judged by these weights of the rows, and returns by how much. Otherwise does nothing.
  std::optional<double> centre_ranking(const Algorithm& algorithm, std::span<const double> weights,
                                       ThreadPool& pool);
  void shift(double offset);
  LogLoss& log_loss();

  Buffer<double> values;  // rows x outputs

 private:
  const TrainingRows& rows_;
  Buffer<double> marked_;
  std::optional<LogLoss> log_loss_;
};

}  // namespace adaboost

// What the ensemble so far makes of the rows of a problem, in the caller's order.
#pragma once

#include <optional>

#include "learners/answers.hpp"
#include "model/calibration.hpp"

namespace adaboost {

class Scores {
 public:
  // They start at the intercept, or at 0 if there is none.
  Scores(const TrainingRows& rows, std::span<const double> intercept);

  // Adds the first `count` members, none of which may be outside ones.
  void add(const Model& model, std::size_t count, Team& team);
  void add(Answers& answers, double weight, Team& team);
  // Sets the scores aside, and goes back to them.
  void mark() { marked_ = values_; }
  void rewind() { values_ = marked_; }

  // The weighted share of rows, or of labels, that are wrong.
  double error() const;
  // `capacity` is as in LogLoss::allow_for_overfitting; 0 for held-out rows.
  double best_scale(Team& team, double capacity = 0);
  LogLoss::Step log_loss(double scale, Team& team);

 private:
  LogLoss& log_loss();

  const TrainingRows& rows_;
  Buffer<double> values_, marked_;
  std::optional<LogLoss> log_loss_;
};

}  // namespace adaboost

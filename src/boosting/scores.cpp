#include "boosting/scores.hpp"

#include "model/scores.hpp"

namespace adaboost {

Scores::Scores(const TrainingRows& rows, std::span<const double> intercept)
    : rows_(rows), values_(rows.problem.values.rows * rows.problem.outputs(), 0.0) {
  if (std::ranges::count(intercept, 0.0) == std::ssize(intercept)) return;
  for (auto row = values_.begin(); row != values_.end();)
    row = std::ranges::copy(intercept, row).out;
}

void Scores::add(const Model& model, std::size_t count, Team& team) {
  const Problem& problem = rows_.problem;
  if (count > 0) add_scores(model, problem.values, 0, count, values_.data(), team);
  for (std::size_t row = 0; rows_.size() < problem.values.rows && row < problem.values.rows;
       ++row) {
    if (problem.weights[row] == 0) std::fill_n(&values_[row * model.outputs], model.outputs, 0);
  }
}

void Scores::add(Answers& answers, double weight, Team& team) {
  const std::span<const Row> leaf = answers.leaf_of_row(team);
  const std::size_t outputs = answers.outputs;
  for (std::size_t row = 0; row < leaf.size(); ++row) {
    double* scores = &values_[rows_.order[row] * outputs];
    for (std::size_t k = 0; k < outputs; ++k)
      scores[k] += weight * answers.votes[leaf[row] * outputs + k];
  }
}

double Scores::error() const {
  const Problem& problem = rows_.problem;
  const std::size_t outputs = problem.outputs();
  double sums[2] = {};
  const auto add_rows = [&](auto wrong) {
    for (std::size_t row = 0; row < problem.values.rows; ++row) {
      sums[0] += problem.weights[row] * wrong(row);
      sums[1] += problem.weights[row];
    }
  };
  if (problem.task == Problem::Task::labels) {
    add_rows([&](std::size_t row) {
      std::size_t wrong = 0;
      for (std::size_t k = row * outputs; k < (row + 1) * outputs; ++k)
        wrong += (values_[k] > 0) != problem.labels[k];
      return static_cast<double>(wrong) / outputs;
    });
  } else if (outputs == 1) {
    add_rows([&](std::size_t row) { return (values_[row] > 0) ^ problem.classes[row]; });
  } else {
    add_rows([&](std::size_t row) {
      return std::cmp_not_equal(top_class({&values_[row * outputs], outputs}),
                                problem.classes[row]);
    });
  }
  problem.shards.sum(sums);
  return sums[0] / sums[1];
}

LogLoss& Scores::log_loss() {
  const Problem& problem = rows_.problem;
  if (!log_loss_) {
    log_loss_.emplace(LogLoss::Truth{problem.outputs(), problem.classes, problem.labels,
                                     problem.weights, &problem.shards});
  }
  return *log_loss_;
}

double Scores::best_scale(Team& team, double capacity) {
  log_loss().allow_for_overfitting(values_, capacity, team);
  return log_loss().best_scale(values_, team);
}

LogLoss::Step Scores::log_loss(double scale, Team& team) {
  return log_loss().step(values_, scale, team);
}

}  // namespace adaboost

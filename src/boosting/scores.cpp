#include "boosting/scores.hpp"

#include "prediction/scores.hpp"

namespace adaboost {

Scores::Scores(const TrainingRows& rows, std::span<const double> intercept)
    : values(rows.problem.values.rows * rows.problem.outputs(), 0.0), rows_(rows) {
  if (std::ranges::count(intercept, 0.0) == std::ssize(intercept)) return;
  for (auto row = values.begin(); row != values.end();) row = std::ranges::copy(intercept, row).out;
}

void Scores::add(const Members& members, std::size_t count, ThreadPool& pool) {
  const Problem& problem = rows_.problem;
  const Model& model = members.model;
  if (count > 0) add_scores(model, problem.values, 0, count, values.data(), pool);
  // A row without weight counts as absent, so its score must not be the largest that the scale
  // sees.
  if (rows_.size() < problem.values.rows) {
    for (std::size_t row = 0; row < problem.values.rows; ++row) {
      if (problem.weights[row] == 0) std::fill_n(&values[row * model.outputs], model.outputs, 0);
    }
  }
  // `add_scores` has passed over the Python members.
  for (std::size_t index = 0, place = 0; index < count && place < members.python_members.size();
       ++index) {
    if (model.kind[index] != python_member) continue;
    LeafAssignment assignment(rows_);
    assignment.of_python_member(*members.python_members[place++]);
    add(assignment, model.weight[index], pool);
  }
}

void Scores::add(LeafAssignment& assignment, double weight, ThreadPool& pool) {
  const std::span<const Row> leaf = assignment.leaf_of_row(pool);
  const std::size_t outputs = assignment.outputs;
  for (std::size_t row = 0; row < leaf.size(); ++row) {
    double* scores = &values[rows_.order[row] * outputs];
    for (std::size_t k = 0; k < outputs; ++k)
      scores[k] += weight * assignment.votes[leaf[row] * outputs + k];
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
        wrong += (values[k] > 0) != problem.labels[k];
      return static_cast<double>(wrong) / outputs;
    });
  } else if (outputs == 1) {
    add_rows([&](std::size_t row) { return (values[row] > 0) ^ problem.classes[row]; });
  } else {
    add_rows([&](std::size_t row) {
      return std::cmp_not_equal(top_class({&values[row * outputs], outputs}), problem.classes[row]);
    });
  }
  problem.communicator.sum(sums);
  return sums[0] / sums[1];
}

std::optional<double> Scores::centre_ranking(const Algorithm& algorithm,
                                             std::span<const double> weights, ThreadPool& pool) {
  // Among classes the largest score wins, wherever 0 lies.
  if (!algorithm.only_ranks || rows_.problem.task != Problem::Task::labels) return std::nullopt;
  const double offset = LogLoss(rows_.problem, weights).best_offset(values, pool);
  shift(offset);
  return offset;
}

void Scores::shift(double offset) {
  for (double& value : values) value += offset;
}

LogLoss& Scores::log_loss() {
  if (!log_loss_) log_loss_.emplace(rows_.problem, rows_.problem.weights);
  return *log_loss_;
}

}  // namespace adaboost

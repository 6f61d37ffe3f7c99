#include "boosting/validation.hpp"

#include "boosting/probabilities.hpp"
#include "boosting/weights.hpp"

namespace adaboost {

namespace {
// A new best must be better by this share, so that rounding does not choose the round.
constexpr double improvement = 1e-9;
}  // namespace

Validation::Validation(const Problem& problem, Aggregation aggregation,
                       std::span<const double> intercept)
    : rows_(problem),
      aggregation_(aggregation),
      assignment_(rows_),
      medians_(aggregation == Aggregation::weighted_median ? rows_.size() : 0),
      scores(rows_, intercept) {}

bool Validation::add(const Members& member, ThreadPool& pool) {
  double loss = 0;
  switch (aggregation_) {
    case Aggregation::sum:
      loss = loss_of_sum(member, pool);
      break;
    case Aggregation::weighted_median:
      loss = loss_of_median(member, pool);
      break;
  }
  const bool is_best = losses.empty() || loss < losses[best_rounds - 1] * (1 - improvement);
  losses.push_back(loss);
  if (is_best) best_rounds = losses.size();
  return is_best;
}

double Validation::best_scale(ThreadPool& pool) {
  return plain_scale(scores.log_loss(), scores.values, rows_.copies().effective_rows, 0, pool);
}

template <class Predict>
double Validation::squared_error(ThreadPool& pool, double work, Predict predict) const {
  const Problem& problem = rows_.problem;
  const double total = sum_over_rows(rows_, work, pool, [&](std::size_t begin, std::size_t end) {
    double sum = 0;
    for (std::size_t row = begin; row < end; ++row) {
      const Row callers = rows_.order[row];
      const double miss = predict(row, callers) - problem.targets[callers];
      sum += problem.weights[callers] * miss * miss;
    }
    return sum;
  });
  return total / problem.communicator.total(
                     std::accumulate(problem.weights.begin(), problem.weights.end(), 0.0));
}

double Validation::loss_of_median(const Members& member, ThreadPool& pool) {
  assignment_.of_member(member, pool);
  medians_.add_member(member.model.weight[0]);
  const Row* leaf = assignment_.leaf_of_row(pool).data();
  return squared_error(pool, 20, [&](std::size_t row, Row) {
    return medians_.add_vote(row, assignment_.votes[leaf[row]]);
  });
}

double Validation::loss_of_sum(const Members& member, ThreadPool& pool) {
  scores.add(member, 1, pool);
  if (!rows_.problem.is_regression()) return log_loss(pool);
  return squared_error(pool, 1, [&](std::size_t, Row callers) { return scores.values[callers]; });
}

// The best scale moves little in a round, so one Newton step keeps up with it.
double Validation::log_loss(ThreadPool& pool) {
  if (losses.empty()) scale_ = scores.log_loss().best_scale(scores.values, pool);
  const LogLoss::Step step = scores.log_loss().step(scores.values, scale_, pool);
  scale_ = step.next_scale;
  return step.loss;
}

}  // namespace adaboost

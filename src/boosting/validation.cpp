#include "boosting/validation.hpp"

#include "boosting/probabilities.hpp"
#include "boosting/weights.hpp"

namespace adaboost {

namespace {
// A new best must be better by this share.
constexpr double improvement = 1e-9;
}  // namespace

Validation::Validation(const Problem& problem, std::span<const double> intercept)
    : rows_(problem),
      assignment_(rows_),
      medians_(problem.task == Problem::Task::targets ? rows_.size() : 0),
      scores(rows_, intercept) {}

bool Validation::add(const Members& member, ThreadPool& pool) {
  const bool regression = rows_.problem.task == Problem::Task::targets;
  const double loss = regression ? squared_error(member, pool) : log_loss(member, pool);
  const bool is_best = losses.empty() || loss < losses[best_rounds - 1] * (1 - improvement);
  losses.push_back(loss);
  if (is_best) best_rounds = losses.size();
  return is_best;
}

double Validation::best_scale(ThreadPool& pool) {
  return plain_scale(scores.log_loss(), scores.values, rows_.copies().effective_rows, 0, pool);
}

double Validation::squared_error(const Members& member, ThreadPool& pool) {
  const Problem& problem = rows_.problem;
  assignment_.ask(member, pool);
  medians_.add_member(member.model.weight[0]);
  const Row* leaf = assignment_.leaf_of_row(pool).data();
  const double total = sum_over_rows(rows_, 20, pool, [&](std::size_t begin, std::size_t end) {
    double sum = 0;
    for (std::size_t row = begin; row < end; ++row) {
      const Row callers = rows_.order[row];
      const double miss =
          medians_.add_vote(row, assignment_.votes[leaf[row]]) - problem.targets[callers];
      sum += problem.weights[callers] * miss * miss;
    }
    return sum;
  });
  return total / std::accumulate(problem.weights.begin(), problem.weights.end(), 0.0);
}

// The best scale moves little in a round, so one Newton step keeps up with it.
double Validation::log_loss(const Members& member, ThreadPool& pool) {
  scores.add(member, 1, pool);
  if (losses.empty()) scale_ = scores.log_loss().best_scale(scores.values, pool);
  const LogLoss::Step step = scores.log_loss().step(scores.values, scale_, pool);
  scale_ = step.next_scale;
  return step.loss;
}

}  // namespace adaboost

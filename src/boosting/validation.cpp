#include "boosting/validation.hpp"

#include <cmath>

namespace adaboost {

namespace {

// A new best must be better by this share, so that rounding does not choose the round.
constexpr double improvement = 1e-9;

// A metric may be negative or infinite.
bool beats(double loss, std::optional<double> record, double share) {
  if (!record) return true;
  return loss < (std::isinf(*record) ? *record : *record - share * std::abs(*record));
}

}  // namespace

Validation::Validation(const Problem& problem, const BoostOptions& options, const RunOptions& run,
                       std::span<const double> intercept, ThreadPool& pool)
    : rows_(problem),
      run_(run),
      tolerance_(std::max(options.tolerance, improvement)),
      held_out(hold_out(rows_, options, intercept)) {
  if (run.metric) problem.communicator.require_one_worker("a metric of the caller's");
  if (!options.algorithm.minimises_loss || !options.patience) return;
  best_loss_ = gainful_loss_ = current_loss(pool);
  held_out->mark();
}

double Validation::current_loss(ThreadPool& pool) {
  if (!run_.metric) return held_out->loss(pool);
  held_out->follow_scale(pool);
  const double loss = run_.metric(held_out->predictions(), rows_.problem.outputs());
  if (std::isnan(loss)) throw std::invalid_argument("The metric is NaN on the validation rows.");
  return loss;
}

bool Validation::add(const Members& member, ThreadPool& pool) {
  held_out->add(member, pool);
  const double loss = losses.emplace_back(current_loss(pool));
  if (beats(loss, gainful_loss_, tolerance_)) {
    gainful_loss_ = loss;
    gainful_rounds = losses.size();
  }
  if (!beats(loss, best_loss_, improvement)) return false;
  best_loss_ = loss;
  best_rounds = losses.size();
  return true;
}

}  // namespace adaboost

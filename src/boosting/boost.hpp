// The boosting loop: train on the weights, find the error, alpha and Z, reweight.
#pragma once

#include "boosting/options.hpp"
#include "learners/learner.hpp"

namespace adaboost {

enum class Stop {
  n_estimators,
  perfect,  // a member made no error
  chance,   // no learner beat guessing
  target,   // `target_train_error` was reached
  early,    // the validation loss had stopped falling
};

// The rounds that a call added, and why it stopped.
struct Boosted {
  Members members;                      // none if the first was useless, unless a median needs it
  std::vector<double> error, alpha, z;  // per new member
  Stop stop = Stop::n_estimators;
  std::optional<std::vector<double>> validation_loss;  // per round run, kept or not
  // If the algorithm minimises a loss: rows x outputs, for the validation rows that have weight.
  std::optional<Buffer<double>> validation_scores;
  // These two describe the whole ensemble.
  double scale = 1;        // of the probabilities; 1 unless calibrated
  double train_error = 0;  // by the problem's weights; 0 in regression, or if a loss is minimised
};

// The new rounds, from the `first` on, that early stopping can no longer drop: only their members,
// error, alpha and z. A fit that starts from them ends as this one will.
using SettledRounds = std::function<Boosted(std::size_t first)>;
// Called after each round but the last.
using Watcher = std::function<void(const SettledRounds&)>;

// Replays the `earlier` members on these rows, then adds rounds. `validation` may be null.
// Throws std::invalid_argument for a fit that cannot be done, or not on several workers.
Boosted boost(const Problem& problem, std::span<const LearnerOptions> learners,
              const BoostOptions& options, const RunOptions& run, const Members& earlier,
              const Problem* validation, ThreadPool& pool, const Watcher& watch = {});

}  // namespace adaboost

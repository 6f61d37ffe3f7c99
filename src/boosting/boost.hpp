// The boosting loop: train on the weights, find the error, alpha and Z, reweight.
#pragma once

#include "boosting/options.hpp"
#include "learners/learner.hpp"

namespace adaboost {

enum class Stop { n_estimators, perfect, chance, target, early };

// See `Boosted` in python/adaboost_cpp/_engine/backend.py.
struct Boosted {
  Members members;
  std::vector<double> error, alpha, z;
  Stop stop = Stop::n_estimators;
  std::optional<std::vector<double>> validation_loss;
  double scale = 1;
  double train_error = 0;
};

// The new rounds, from the `first` on, that early stopping can no longer drop: only their members,
// error, alpha and z. A fit that starts from them ends as this one will.
using SettledRounds = std::function<Boosted(std::size_t first)>;
// Called after each round but the last.
using Watcher = std::function<void(const SettledRounds&)>;

// Replays the `earlier` members on these rows, then adds rounds. `validation` may be null.
Boosted boost(const Problem& problem, std::span<const LearnerOptions> learners,
              const BoostOptions& options, const RunOptions& run, const Members& earlier,
              const Problem* validation, ThreadPool& pool, const Watcher& watch = {});

}  // namespace adaboost

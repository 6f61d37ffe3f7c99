// How to boost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "boosting/algorithms.hpp"

namespace adaboost {

struct BoostOptions {
  enum class Loss {
    // Of a row under AdaBoost.R2, from its share of the largest miss.
    linear,
    square,
    exponential,
    // What Newton boosting minimises.
    log_loss,
    squared_error,
    absolute_error,
    quantile,
    poisson,
    gamma,
  };

  bool is_sampled() const { return subsample < 1 || undersample; }

  const Algorithm& algorithm;
  double learning_rate = 1;
  Loss loss = Loss::linear;
  double subsample = 1;      // the share of each class's rows that a round's learners see
  bool undersample = false;  // they see as many rows of each class as the smallest has
  // Stop once the ensemble is wrong on no more than this share of the weight. Not in regression.
  std::optional<double> target_train_error = {};
  // With validation rows: stop after so many rounds without a new best, and keep the best round.
  std::optional<std::size_t> patience = {};
  bool calibrated = true;  // fit the scale of the probabilities
  double quantile = 0.5;   // of that loss
  double l2 = 1;           // lambda of Newton boosting, in units of one copy's weight
  double tolerance = 0;    // the share by which the loss must fall to renew the patience
  // As TreeOptions::monotonic, for the leaves that Newton boosting fits after a tree has grown.
  std::vector<std::int8_t> monotonic = {};
};

}  // namespace adaboost

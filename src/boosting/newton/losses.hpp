// The table of the losses that Newton boosting minimises.
#pragma once

#include "boosting/rule.hpp"
#include "kernels/training/regression.hpp"

namespace adaboost {

struct NewtonLoss {
  // The targets that it takes. A loss of the last two kinds has the log link.
  enum class Domain { classes, numbers, not_negative, positive };

  bool has_log_link() const { return domain >= Domain::not_negative; }

  BoostOptions::Loss loss;
  Domain domain;
  std::unique_ptr<Rule> (*make)(const RuleSetting&);
  RegressionKernels::Loss RegressionKernels::* value;  // null for classes
};

// The options' loss. Throws std::invalid_argument unless it suits these rows' targets, on all
// workers.
const NewtonLoss& find_loss(const BoostOptions& options, const TrainingRows& rows);

}  // namespace adaboost

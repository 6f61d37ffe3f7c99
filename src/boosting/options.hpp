#pragma once

#include <cstddef>
#include <optional>

namespace adaboost {

// See `BoostOptions` in python/adaboost_cpp/_engine/backend.py.
struct BoostOptions {
  enum class Algorithm { samme, m1, m2, samme_r, mh, mr, gentle, logit, r2 };
  enum class Loss { linear, square, exponential };

  bool is_sampled() const { return subsample < 1 || undersample; }

  Algorithm algorithm = Algorithm::samme;
  double learning_rate = 1;
  Loss loss = Loss::linear;
  double subsample = 1;
  bool undersample = false;
  std::optional<double> target_train_error;
  std::optional<std::size_t> patience;
  bool calibrated = true;
};

}  // namespace adaboost

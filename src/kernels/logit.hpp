// LogitBoost's weights and working responses; boosting/rules/logit.cpp explains the mixes.
#pragma once

#include "kernels/rows.hpp"

namespace adaboost {

constexpr double largest_response = 4;

// Some rows of one class.
struct LogitRows {
  std::size_t count;
  std::size_t outputs;
  std::size_t own;       // the class
  const double* given;   // their sample weights
  const double* scores;  // rows x outputs
  double* mixes;         // per row, each output's weight on -4 and then each one's on +4
  double* scratch;       // rows x outputs
};

struct LogitKernels {
  // Sets the mixes from the scores, and leaves each answer's weight in `scratch`.
  void (*set_mixes)(const LogitRows& rows);
};

}  // namespace adaboost

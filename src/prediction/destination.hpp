// What becomes of scores: they are stored or added, rows x outputs, or turned into labels.
#pragma once

#include "prediction/labels.hpp"

namespace adaboost {

struct Destination {
  // Adds the intercept to the sums of the rows from `begin` on, and writes them out. `sums` is
  // rows x score_width(outputs).
  void deliver(double* sums, std::size_t outputs, std::size_t begin, std::size_t rows) const;

  double* scores = nullptr;
  bool add = false;
  const Labels* labels = nullptr;
  const double* intercept = nullptr;  // per output; without it, only the votes count
};

}  // namespace adaboost

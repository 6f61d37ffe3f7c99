// Sample weights as numbers of identical rows, for the rules that ask how much evidence there is.
//
// Only the ratios of weights are known, so a copy is the greatest weight of which all are whole
// multiples. Each class has its own unless they are alike, which keeps a large class weight from
// passing for more rows.
#pragma once

#include "platform/buffer.hpp"

namespace adaboost {

struct TrainingRows;

// The `units` of Copies.
std::vector<double> find_copy_units(const TrainingRows& rows);

struct Copies {
  // A part of some rows is given the `units` of the whole.
  Copies(const TrainingRows& rows, std::vector<double> units);

  std::vector<double> units;  // per class: the weight of a copy, or 0 if its weights are not whole
  // How many rows each stands for: 1 in a class whose weights are not whole. Empty if all are 1.
  Buffer<double> of_row;
  double total_weight = 0;
  // The weight of one row: the least, over the classes, of the mean weight of a copy.
  double weight = 0;
  // How many rows of equal weight would give a mean as precise.
  double effective_rows = 0;
};

}  // namespace adaboost

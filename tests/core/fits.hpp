// Generated problems, and a fit of each kind.
#pragma once

#include <vector>

#include "bagging/bag.hpp"
#include "boosting/boost.hpp"

// Numbers with ties and gaps, and a column of categories. With 0 classes it is a regression.
struct Generated {
  Generated(std::size_t rows, std::size_t class_count);
  Generated(const Generated&) = delete;

  static constexpr std::size_t columns = 8;
  std::vector<std::int32_t> levels{0, 0, 0, 0, 0, 0, 0, 6}, classes;
  std::vector<float> values;
  std::vector<double> targets, weights;
  adaboost::Problem problem;
};

struct Fit {
  const char* name;
  std::size_t class_count;
  adaboost::LearnerOptions learner;
  const char* algorithm;  // null for a bag
  adaboost::BoostOptions::Loss loss = adaboost::BoostOptions::Loss::linear;
  std::size_t max_bins = 0;

  adaboost::Model run(const Generated& data, std::size_t members, adaboost::ThreadPool& pool) const;
};

adaboost::TreeOptions tree(std::size_t depth, std::size_t features = 0);
std::vector<Fit> all_fits();

// What a weak learner is trained on, and what a tree is to make of it.
#pragma once

#include <functional>

#include "learners/criterion.hpp"
#include "learners/statistics.hpp"
#include "model/model.hpp"
#include "platform/random.hpp"

namespace adaboost {

// Appends a leaf's votes, in the order of the outputs.
using Voter = std::function<void(const LeafSums& sums, Ragged& votes)>;

struct TrainingTarget {
  // Each leaf names its heaviest class, the lowest among equals, or predicts its mean target.
  static TrainingTarget plain(const Statistics& statistics);

  Statistics statistics;
  Criterion criterion;  // unless the learner has its own
  Voter vote;
  bool counts = false;                          // the weights are whole numbers of draws
  std::span<const std::int32_t> features = {};  // those allowed, increasing; none stands for all
  // Earlier draws found nothing, so a tree sets `feature_share` and `random_cuts` aside. Only then
  // does a useless tree show that nothing is left to learn.
  bool is_last_attempt = false;
};

// The votes that SAMME.R makes of class shares: (K - 1)(log p - mean log p) or, for two classes,
// the difference of the two. `shares` is used up.
void share_votes(std::span<double> shares, double* votes);

}  // namespace adaboost

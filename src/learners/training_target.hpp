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

// Appends the features that one node of a tree may split on: some of the tree's, in increasing
// order. Any thread may call it, and the choice must follow from the arguments alone.
using FeatureChooser =
    std::function<void(Key node_key, std::size_t depth, std::span<const std::int32_t> of_tree,
                       std::vector<std::int32_t>& allowed)>;

struct TrainingTarget {
  // Each leaf names its heaviest class, the lowest among equals, or predicts its mean target.
  static TrainingTarget plain(const Statistics& statistics);

  Statistics statistics;
  Criterion criterion;  // unless the learner has its own
  Voter vote;
  bool counts = false;                          // the weights are whole numbers of draws
  std::span<const std::int32_t> features = {};  // those allowed, increasing; none stands for all
  FeatureChooser node_features = {};  // trees only; without it, each node may use all of those
};

// The votes that SAMME.R makes of class shares: (K - 1)(log p - mean log p) or, for two classes,
// the difference of the two. `shares` is used up.
void share_votes(std::span<double> shares, double* votes);

}  // namespace adaboost

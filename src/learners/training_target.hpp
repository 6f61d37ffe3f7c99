// What a weak learner is trained on, and what a tree is to make of it.
#pragma once

#include <functional>

#include "kernels/training/impurity.hpp"
#include "learners/statistics.hpp"
#include "model/model.hpp"

namespace adaboost {

// Figures this close to each other, relative to the weight of their rows, count as equal.
constexpr double tie = 1e-12;

// A leaf's sums, as shares of the whole tree's weight. Classes that it lacks are left out.
struct LeafSums {
  double of(std::size_t channel) const;

  std::span<const std::uint32_t> channels;
  std::span<const double> shares;
  double centre = 0;  // targets: what they were measured from
  double l2 = 0;      // gradients: lambda, as a share too
};

// Appends a leaf's votes, in the order of the outputs.
using Voter = std::function<void(const LeafSums& sums, Ragged& votes)>;

inline void add_entry(Ragged& ragged, std::size_t index, double value) {
  if (value == 0) return;
  ragged.index.push_back(static_cast<std::int32_t>(index));
  ragged.value.push_back(value);
}

struct TrainingTarget {
  // Each leaf names its heaviest class, the lowest among equals, or predicts its mean target.
  static TrainingTarget plain(const Statistics& statistics);

  Statistics statistics;
  Criterion criterion;  // unless the learner has its own
  Voter vote;
  bool counts = false;                          // the weights are whole numbers of draws
  std::span<const std::int32_t> features = {};  // those allowed, increasing; none stands for all
};

// The votes that SAMME.R makes of class shares: (K - 1)(log p - mean log p) or, for two classes,
// the difference of the two. `shares` is used up.
void share_votes(std::span<double> shares, double* votes);

}  // namespace adaboost

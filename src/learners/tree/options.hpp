// How to grow a tree.
#pragma once

#include <cstdint>
#include <vector>

#include "learners/criterion.hpp"

namespace adaboost {

struct TreeOptions {
  // Whether `criterion` replaces the one that the rule asks for. Only classes and labels have one.
  bool has_criterion = false;
  Criterion criterion = Criterion::gini;
  // A stump has depth 1. 0 sets no limit.
  std::size_t max_depth = 1;
  // With a limit, the open leaf that gains most is split first. 0 sets none.
  std::size_t max_leaf_nodes = 0;
  // The fewest rows that a node needs to be split, and that each of its sides must get.
  std::int64_t min_samples_split = 2;
  std::int64_t min_samples_leaf = 1;
  // The least share of the root's weight that each side must get.
  double min_weight_fraction_leaf = 0;
  // The least that a split must lower its node's impurity, times the node's share of the weight.
  double min_impurity_decrease = 0;
  // How many of its allowed features a node tries, in a random order that also breaks ties. If
  // those are all constant, it goes on to the first that is not. 0 tries all, lowest first.
  std::size_t max_features = 0;
  // The share of the features that each node draws and keeps to, whether or not they can split it.
  // Those that are constant in all rows do not count. Unlike `max_features`, it suits histograms.
  double feature_share = 1;
  // Whether each feature has one random cut tried, and not all. Only for binned gradients.
  bool random_cuts = false;
  // Thresholds lie on a grid of this many equal steps over each feature's range. 0 uses no grid.
  std::size_t n_steps = 0;
  // A positive factor on each class's weights, or none. Only the statistic of classes uses it.
  std::vector<double> class_weight;
  // Per feature, 1 if the votes may only rise with it, -1 if only fall, or else 0; or none at all.
  std::vector<std::int8_t> monotonic;
};

}  // namespace adaboost

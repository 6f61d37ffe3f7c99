// The size of each kind of statistic, which learners must know before they see a training target.
#pragma once

#include "data/problem.hpp"

namespace adaboost {

struct Channels {
  std::size_t count;
  bool by_label;  // each output has channels of its own, which only a tree can learn from
};

// The weight of each class.
inline Channels class_channels(const Problem& problem) { return {problem.class_count, false}; }

// Each label's weight on the rows that lack it, and on those that have it. Two classes are a single
// label, whose two weights are those of the classes.
inline Channels label_channels(const Problem& problem) {
  return {2 * problem.outputs(), !problem.is_binary()};
}

// The weight, and the weighted sums of the targets and of their squares.
inline Channels target_channels(const Problem&) { return {3, false}; }

// Each output's hessian and gradient.
inline Channels gradient_channels(const Problem& problem) { return {2 * problem.outputs(), true}; }

}  // namespace adaboost

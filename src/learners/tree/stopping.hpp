// The rules that say where a tree stops growing.
#pragma once

#include "learners/tree/node.hpp"

namespace adaboost {

class StoppingRules {
 public:
  void begin_tree(const TreeContext& context) {
    context_ = &context;
    leaves_ = 1;
  }
  void count_split() { ++leaves_; }

  bool has_all_leaves() const { return leaves_ == context_->options.max_leaf_nodes; }
  // Whether the limits on depth, leaves and rows allow a node to be split.
  bool has_room(const Node& node) const {
    const TreeOptions& options = context_->options;
    return (options.max_depth == 0 || node.depth < options.max_depth) && !has_all_leaves() &&
           node.size >= options.min_samples_split && node.size / 2 >= options.min_samples_leaf;
  }
  // The split to make of a searched node, or null. Nearly always that is its best, or none.
  Split* split_to_make(const Node& node, Arena& arena) const;

 private:
  Split* constant_stump(const Node& node, Arena& arena) const;

  const TreeContext* context_ = nullptr;
  std::size_t leaves_ = 0;
};

}  // namespace adaboost

// From the grower's nodes to the model's arrays.
#pragma once

#include "learners/tree/node.hpp"

namespace adaboost {

// Appends a tree to `trees`, and lists its leaves in preorder.
void write_tree(const TreeContext& context, const Node& root, const Voter& vote, Trees& trees,
                std::vector<const Node*>& leaves);

}  // namespace adaboost

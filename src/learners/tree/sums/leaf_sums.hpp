// What a node would vote as a leaf. The tree writer and the grower both ask here, so they agree.
#pragma once

#include "learners/tree/node.hpp"

namespace adaboost {

// Of any node that has rows and has been searched. `shares` is the space that the result points to.
LeafSums leaf_sums(const TreeContext& context, const NodeSums& sums, std::vector<double>& shares);

// The value in one output of such a node, open, split or final; see StatisticType::leaf_value. It
// is worked out on demand. An open leaf's last digits may change when it becomes final.
double leaf_value(const TreeContext& context, const Node& node, std::size_t output);

}  // namespace adaboost

#include "learners/tree/sums/leaf_sums.hpp"

#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

LeafSums leaf_sums(const TreeContext& context, const NodeSums& sums, std::vector<double>& shares) {
  const Statistics& statistics = context.statistics;
  shares.resize(sums.channels);
  for (std::size_t k = 0; k < shares.size(); ++k) {
    shares[k] =
        (sums.reals ? sums.reals[k] : real_total(statistics, sums, k)) / context.root_weight;
  }
  context.type().restore_units(statistics, shares);
  return {context.type(),
          statistics.outputs,
          {sums.source, sums.channels},
          shares,
          sums.centre * statistics.target_unit,
          statistics.l2 / context.root_weight};
}

double leaf_value(const TreeContext& context, const Node& node, std::size_t output) {
  std::vector<double> shares;
  return leaf_sums(context, node.sums, shares).value(output);
}

}  // namespace adaboost

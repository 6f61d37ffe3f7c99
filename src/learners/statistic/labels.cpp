// The weights of labels. A row stores one value per label: its weight, with the sign of the label.
#include "learners/statistics.hpp"

namespace adaboost {

namespace {

class LabelStatistic final : public StatisticType {
 public:
  constexpr LabelStatistic() : StatisticType({.weighs_each_output = true, .has_criteria = true}) {}

  RowValues::Form form(const Statistics&) const override { return RowValues::Form::by_sign; }

  const ImpurityKernels& impurity_kernels(const NodeSums&) const override {
    return kernels<PairImpurity>();
  }

  // The weighted mean of the label, as -1 or +1.
  double leaf_value(const LeafSums& leaf, std::size_t output) const override {
    const double no = leaf.shares[output], yes = leaf.shares[leaf.outputs + output];
    return no + yes > 0 ? (yes - no) / (yes + no) : 0;
  }

  // The model has each label's two weights side by side.
  void write_sums(const LeafSums& leaf, Ragged& sums) const override {
    for (std::size_t k = 0; k < leaf.outputs; ++k) {
      add_entry(sums, 2 * k, leaf.shares[k]);
      add_entry(sums, 2 * k + 1, leaf.shares[leaf.outputs + k]);
    }
  }
};

}  // namespace

const StatisticType& label_statistic() {
  static constexpr LabelStatistic type;
  return type;
}

}  // namespace adaboost

// The weights of classes.
#include <numeric>

#include "learners/statistic/row_squares.hpp"
#include "learners/statistics.hpp"

namespace adaboost {

namespace {

class ClassStatistic final : public StatisticType {
 public:
  constexpr ClassStatistic()
      : StatisticType({.by_class = true, .has_criteria = true, .one_row_is_pure = true}) {}

  const ImpurityKernels& impurity_kernels(const NodeSums& sums) const override {
    if (sums.channels == 2) return kernels<PairImpurity>();
    return kernels<ClassImpurity>();
  }

  // Of two classes, the order by one's share is the reverse of that by the other's.
  Channels ordering_channels(const Statistics& statistics, const NodeSums& sums) const override {
    return statistics.channels > 2 ? Channels{0, sums.channels} : Channels{1, 1};
  }

  void add_noise(const Statistics& statistics, const NodeSums& sums,
                 RowSquares& squares) const override {
    for (const std::size_t k : std::span(sums.source, sums.channels)) {
      const double factor = statistics.factor(k) / sums.weight;
      squares.add_class(k, [factor, values = statistics.values](Row row) {
        const double share = factor * values[row];
        return share * share;
      });
    }
  }

  // The share of class `output` in the leaf.
  double leaf_value(const LeafSums& leaf, std::size_t output) const override {
    return leaf.of(output) / std::accumulate(leaf.shares.begin(), leaf.shares.end(), 0.0);
  }

  void write_sums(const LeafSums& leaf, Ragged& sums) const override {
    for (std::size_t k = 0; k < leaf.shares.size(); ++k)
      add_entry(sums, leaf.channels[k], leaf.shares[k]);
  }

  const MonotonicKernels* monotonic_kernels() const override { return &kernels<PairMonotonic>(); }

  double value_weight(const LeafSums& leaf) const override { return leaf.of(0) + leaf.of(1); }

  LeafSums with_value(const LeafSums& leaf, double value,
                      std::span<double, 2> shares) const override {
    static constexpr std::uint32_t both[] = {0, 1};
    shares[0] = value_weight(leaf) * (1 - value);
    shares[1] = value_weight(leaf) * value;
    return {*this, 1, both, shares};
  }
};

}  // namespace

const StatisticType& class_statistic() {
  static constexpr ClassStatistic type;
  return type;
}

}  // namespace adaboost

#include "learners/statistic/type.hpp"

#include <algorithm>

#include "learners/statistic/row_squares.hpp"
#include "learners/statistics.hpp"

namespace adaboost {

namespace {
// Each row is rounded by up to one unit. To keep the sum of those errors well under a tie, a node
// must weigh this many units for each row, or else this many in all.
constexpr double split_units_per_row = 0x1p42, split_units = 0x1p46;
// The same for a leaf's total to keep eleven digits, even if every row was rounded the same way.
constexpr double leaf_units_per_row = 0x1p36, leaf_units = 0x1p51;
}  // namespace

double LeafSums::of(std::size_t channel) const {
  if (channel < channels.size() && channels[channel] == channel) return shares[channel];
  const auto found = std::ranges::lower_bound(channels, channel);
  return found != channels.end() && *found == channel ? shares[found - channels.begin()] : 0;
}

double LeafSums::value(std::size_t output) const { return type.leaf_value(*this, output); }

std::size_t StatisticType::weighted_values(const Statistics& statistics) const {
  return statistics.width();
}

void StatisticType::choose_units(const Statistics& statistics, NodeSums& sums) const {
  double weight = 0;
  for (std::size_t k = 0; k < sums.channels; ++k) weight += sums.reals[k];
  const double unit = full_weight / std::max(weight, least_divisor);
  for (std::size_t k = 0; k < sums.channels; ++k) {
    sums.units[k] = std::max(unit * statistics.factor(sums.source[k]), least_divisor);
  }
}

void StatisticType::weigh(const Statistics& statistics, NodeSums& sums) const {
  const std::size_t weights = weight_channels(statistics, sums);
  double weight = 0;
  for (std::size_t k = 0; k < sums.channels; ++k) {
    sums.unit_values[k] = statistics.factor(sums.source[k]) / sums.units[k];
    if (k < weights) weight += sums.unit_values[k] * sums.totals[k];
  }
  sums.weight = weight;
}

void StatisticType::normalise(const Statistics& statistics, NodeSums& sums) const {
  weigh(statistics, sums);
  sums.scale = sums.weight + statistics.outputs * statistics.l2;
  const double inverse = 1 / sums.scale;
  for (std::size_t k = 0; k < sums.channels; ++k) sums.unit_values[k] *= inverse;
}

bool StatisticType::needs_own_units(const NodeSums& sums, std::int64_t rows, double) const {
  const double coarsest = *std::max_element(sums.unit_values, sums.unit_values + sums.channels);
  return coarsest * std::min(split_units_per_row * rows, split_units) > 1;
}

bool StatisticType::is_precise(double total, std::int64_t rows) const {
  return total == 0 || total >= std::min(leaf_units_per_row * rows, leaf_units);
}

StatisticType::Channels StatisticType::ordering_channels(const Statistics& statistics,
                                                         const NodeSums&) const {
  return {statistics.outputs, statistics.outputs};
}

// The square of each row's share of the weight.
void StatisticType::add_noise(const Statistics& statistics, const NodeSums& sums,
                              RowSquares& squares) const {
  squares.add_all([&, inverse = 1 / sums.weight](Row row) {
    const double share = inverse * statistics.row_weight(row);
    return share * share;
  });
}

LeafSums StatisticType::with_value(const LeafSums& leaf, double value,
                                   std::span<double, 2> shares) const {
  shares[0] = leaf.shares[0];
  shares[1] = value_weight(leaf) * (value - leaf.centre);
  return {*this, 1, leaf.channels.first(2), shares, leaf.centre, leaf.l2};
}

}  // namespace adaboost

// The search skips a cell whose bound is too high, so no cut inside may do better than the bound.
#include <algorithm>
#include <cmath>
#include <vector>

#include "check.hpp"
#include "kernels/training/quantise.hpp"
#include "learners/statistics.hpp"
#include "learners/tree/sums/node_sums.hpp"

using namespace adaboost;

namespace {

using Sums = std::vector<long double>;

// What the scanner takes off every bound, for its rounding.
constexpr double margin = tie / 16;

struct Draws {
  double next() { return uniform(key, counter++); }
  Key key;
  std::uint64_t counter = 0;
};

// A side's weight times its impurity, by the textbook.
long double class_impurity(const Sums& weights, Criterion criterion) {
  const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
  if (criterion == Criterion::z) return 2 * std::sqrt(weights[0] * weights[1]);
  if (criterion == Criterion::error) return total - std::ranges::max(weights);
  long double sum = 0;
  for (const long double weight : weights) {
    if (weight == 0) continue;
    sum += weight * (criterion == Criterion::gini ? 1 - weight / total : std::log2(total / weight));
  }
  return sum;
}

long double side_impurity(const Statistics& statistics, Criterion criterion, double l2,
                          const Sums& sums) {
  if (statistics.by_class()) return class_impurity(sums, criterion);
  if (statistics.type == &target_statistic()) return sums[2] - sums[1] * sums[1] / sums[0];
  long double sum = 0;
  for (std::size_t k = 0; k < statistics.outputs; ++k) {
    const long double first = sums[k], second = sums[statistics.outputs + k];
    sum += statistics.type == &label_statistic() ? class_impurity({first, second}, criterion)
                                                 : -second * second / (first + l2);
  }
  return sum;
}

// One row's number in each channel. A `skew` above 1 makes some classes or signs rare.
std::vector<double> draw_row(const Statistics& statistics, double weight, double skew,
                             Draws& draws) {
  std::vector<double> row(statistics.channels);
  const std::size_t outputs = statistics.outputs;
  const auto skewed = [&] { return std::pow(draws.next(), skew); };
  if (statistics.by_class()) {
    row[static_cast<std::size_t>(skewed() * row.size())] = weight;
  } else if (statistics.type == &target_statistic()) {
    const double z = skewed() - 0.1;
    row = {weight, weight * z, weight * z * z};
  } else if (statistics.type == &label_statistic()) {
    for (std::size_t k = 0; k < outputs; ++k) row[k + (skewed() > 0.5 ? outputs : 0)] = weight;
  } else {
    for (std::size_t k = 0; k < outputs; ++k) {
      const double p = 0.001 + 0.998 * skewed(), gradient = weight * ((skewed() > 0.5) - p);
      row[k] = weight * p * (1 - p);
      row[outputs + k] = gradient;
      row[2 * outputs + k] = std::abs(gradient);
    }
  }
  return row;
}

// Draws a node and its cells, and returns how many cuts inside cells it checked.
std::size_t check_node(const Statistics& statistics, Criterion criterion, Key key) {
  Draws draws{key};
  const std::size_t channels = statistics.channels, size = 2 + below(key, 0, 60);
  const double decades = draws.next() < 0.5 ? 0 : 12, skew = draws.next() < 0.5 ? 1 : 8;
  Arena arena;
  NodeSums node = blank_sums(channels, arena);
  std::vector<double> reals(channels);
  std::vector<std::vector<double>> rows;
  for (std::size_t i = 0; i < size; ++i) {
    rows.push_back(draw_row(statistics, std::pow(10, -decades * draws.next()), skew, draws));
    for (std::size_t k = 0; k < channels; ++k) reals[k] += rows[i][k];
  }
  node.reals = reals.data();
  statistics.type->choose_units(statistics, node);
  std::vector<std::vector<std::int64_t>> before(size + 1, std::vector<std::int64_t>(channels));
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < channels; ++k)
      before[i + 1][k] = before[i][k] + quantise(rows[i][k], node.units[k]);
  }
  std::ranges::copy(before[size], node.totals);
  statistics.type->normalise(statistics, node);
  const double l2 = statistics.l2 / node.scale;

  // The cells cover all rows, so the first and the last each have an empty side.
  std::vector<std::size_t> ends{0};
  while (ends.back() < size)
    ends.push_back(std::min(size, ends.back() + 1 + static_cast<std::size_t>(12 * draws.next())));
  constexpr std::size_t lead = 8, pitch = 96;
  std::vector<std::int64_t> left(lead + channels * pitch);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    for (std::size_t k = 0; k < channels; ++k) left[lead + k * pitch + i] = before[ends[i]][k];
  }
  std::vector<double> scratch(lead + 4 * pitch), impurity(pitch), bound(pitch), part_bound(pitch);
  const CutSums cuts{criterion, channels,    node.totals,    node.unit_values,   &left[lead],
                     pitch,     ends.size(), &scratch[lead], statistics.outputs, l2};
  const ImpurityKernels& kernel = statistics.type->impurity_kernels(node);
  kernel.cuts(cuts, &impurity[lead], &bound[lead]);
  kernel.sides(cuts, Side::any_part, &part_bound[lead]);

  const auto naive = [&](std::size_t cut) {
    Sums one(channels), other(channels);
    for (std::size_t k = 0; k < channels; ++k) {
      one[k] = 1.0L * before[cut][k] * node.unit_values[k];
      other[k] = 1.0L * (node.totals[k] - before[cut][k]) * node.unit_values[k];
    }
    return side_impurity(statistics, criterion, l2, one) +
           side_impurity(statistics, criterion, l2, other);
  };
  std::size_t checked = 0;
  for (std::size_t i = 1; i < ends.size(); ++i) {
    if (ends[i] < size) {
      check(std::abs(impurity[lead + i] - naive(ends[i])) <= tie, "A cut has its impurity.");
    }
    for (std::size_t cut = ends[i - 1] + 1; cut < ends[i]; ++cut, ++checked) {
      check(bound[lead + i] - margin <= naive(cut), "No cut in a cell beats its bound.");
      check(part_bound[lead + i] - margin <= naive(cut), "No part of some rows beats their bound.");
    }
  }
  return checked;
}

void check_bounds(const StatisticType& type, std::size_t channels, std::size_t outputs,
                  std::initializer_list<Criterion> criteria) {
  Statistics statistics;
  statistics.type = &type;
  statistics.channels = channels;
  statistics.outputs = outputs;
  if (type.has_fixed_unit) {
    statistics.l2 = 0.05;
    statistics.unit = 0x1p54;
  }
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (isa > best_isa()) break;
    set_active_isa(isa);
    for (const Criterion criterion : criteria) {
      std::size_t checked = 0;
      for (Key seed = 0; seed < 200; ++seed)
        checked += check_node(statistics, criterion, derive(seed, channels));
      check(checked > 2000, "Many cuts lie inside cells.");
    }
  }
}

using enum Criterion;

}  // namespace

TEST(bounds_hold_for_two_classes) {
  check_bounds(class_statistic(), 2, 1, {gini, entropy, error, z});
}

TEST(bounds_hold_for_many_classes) {
  for (const std::size_t classes : {3, 7})
    check_bounds(class_statistic(), classes, 1, {gini, entropy, error});
}

TEST(bounds_hold_for_labels) { check_bounds(label_statistic(), 6, 3, {gini, entropy, error, z}); }

TEST(bounds_hold_for_targets) { check_bounds(target_statistic(), 3, 1, {gini}); }

TEST(bounds_hold_for_gradients) {
  for (const std::size_t outputs : {1, 3})
    check_bounds(gradient_statistic(), 3 * outputs, outputs, {gini});
}

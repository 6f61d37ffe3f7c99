// The scanner's splits of categories. Ordered by their mean target, the categories make a series
// like any other, and with one output the best of all subsets is one of its cuts (Breiman et al.
// 1984).
#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/tree/split/scanner.hpp"

namespace adaboost {

namespace {
// Categories whose means are this close stay together, so that rounding cannot decide their order.
constexpr double category_tie = 1e-9;
// Each order of the categories costs a sum per output, so with more outputs than this only those
// that differ most between the categories give one. Otherwise the time would be quadratic in the
// classes.
constexpr std::size_t most_orders = 32;
// A gain counts only beyond this many standard deviations above the mean of what noise gains.
constexpr double noise_deviations = 3;
}  // namespace

// The share of the gain from parting all categories that exceeds what noise would give. Under noise
// that gain is about chi-squared.
double Scanner::trust_in_categories(const Cells& cells, std::span<const Row> present) {
  const Statistics& statistics = context_->statistics;
  double* impurities = arena_.take<double>(cells.count);
  side_impurities(cells, Criterion::gini, Side::left, impurities);
  const std::int64_t nothing = 0;
  double whole;
  side_impurities({&nothing, node_sums_->source, 0, 0, 1}, Criterion::gini, Side::right, &whole);
  const double gain = whole - std::accumulate(impurities, impurities + cells.count, 0.0);
  const double freedom = context_->type().freedom(statistics, cells, present);
  const double each = context_->type().noise_in_node(noise_gain_, whole);
  const double noise = (freedom + noise_deviations * std::sqrt(2 * freedom)) * each;
  return gain > noise ? 1 - noise / gain : 0;
}

// `output` is the channel whose share of the category's weight is its mean.
Scanner::Category Scanner::describe(const Cells& cells, Row cell, double weight,
                                    std::size_t output) const {
  const Statistics& statistics = context_->statistics;
  const auto real = [&](std::size_t k) { return node_sums_->unit_values[k] * cells.at(k, cell); };
  const double own = real(output);
  // G / (H + |G|) is in the order of G / H, and stays within -1 to 1.
  if (statistics.type->weighs_each_output)
    weight = real(output - statistics.outputs) + std::abs(own);
  return {cell, weight, weight > 0 ? own / weight : 0};
}

void Scanner::add_categories(std::size_t feature, std::size_t rank, const Cells& cells) {
  const Statistics& statistics = context_->statistics;
  const NodeSums& node_sums = *node_sums_;
  double* weights = arena_.take<double>(cells.count);
  std::fill_n(weights, cells.count, 0);
  // A sum is 0 only where there are no rows, but its weight could round to 0.
  std::uint8_t* has_rows = arena_.take<std::uint8_t>(cells.count);
  std::fill_n(has_rows, cells.count, 0);
  const std::size_t weight_channels = context_->type().weight_channels(statistics, node_sums);
  for (std::size_t k = 0; k < weight_channels; ++k) {
    for (std::size_t cell = 0; cell < cells.count; ++cell) {
      weights[cell] += node_sums.unit_values[k] * cells.at(k, cell);
      has_rows[cell] |= cells.at(k, cell) != 0;
    }
  }
  Row* listed = arena_.take<Row>(cells.count);
  std::size_t count = 0;
  for (Row next = 1; next <= cells.count; ++next) {
    const Row cell = next < cells.count ? next : 0;  // The missing come last.
    if (has_rows[cell]) listed[count++] = cell;
  }
  if (count < 2) return;
  const std::span<const Row> present(listed, count);
  const bool is_guarded = context_->data.bins[feature].categories > many_categories;
  const double trust = is_guarded ? trust_in_categories(cells, present) : 1;
  if (trust == 0) return;

  const std::span<Category> categories(arena_.take<Category>(count), count);
  const auto describe_all = [&](std::size_t output) {
    for (std::size_t i = 0; i < count; ++i)
      categories[i] = describe(cells, present[i], weights[present[i]], output);
  };
  const StatisticType::Channels ordering =
      context_->type().ordering_channels(statistics, node_sums);
  std::size_t orders = ordering.count;
  Row* outputs = arena_.take<Row>(orders);
  std::iota(outputs, outputs + orders, static_cast<Row>(ordering.first));
  if (orders > most_orders) {
    double* variation = arena_.take<double>(node_sums.channels);
    for (const Row output : std::span(outputs, orders)) {
      describe_all(output);
      double weight = 0, sum = 0, squares = 0;
      for (const Category& category : categories) {
        weight += category.weight;
        sum += category.weight * category.mean;
        squares += category.weight * category.mean * category.mean;
      }
      variation[output] =
          weight > 0 ? std::nearbyint((squares - sum * sum / weight) / category_tie) : 0;
    }
    std::ranges::stable_sort(outputs, outputs + orders, std::greater(),
                             [&](Row output) { return variation[output]; });
    orders = most_orders;
  }

  Finding shared{trust < 1 ? impurity() + excess_ : 0,
                 {static_cast<std::uint32_t>(rank), 0, 0, 0},
                 static_cast<std::uint32_t>(feature),
                 present.back() == 0,
                 {},
                 {}};
  for (const Row output : std::span(outputs, orders)) {
    describe_all(output);
    shared.place.code = output;
    add_order(shared, cells, categories, trust);
  }
}

// Adds the cuts between the categories, in order of their means.
void Scanner::add_order(const Finding& shared, const Cells& cells, std::span<Category> categories,
                        double trust) {
  std::ranges::sort(categories, {}, &Category::mean);
  Row *codes = arena_.take<Row>(categories.size()), *ends = arena_.take<Row>(categories.size() + 1);
  std::size_t count = 0;
  for (Row i = 0; i < categories.size(); ++i) {
    codes[i] = cells.codes ? cells.codes[categories[i].cell] : categories[i].cell;
    if (i == 0 || categories[i].mean - categories[i - 1].mean > category_tie) ends[count++] = i;
  }
  ends[count++] = static_cast<Row>(categories.size());
  if (count == 2) return;
  if (context_->options.random_cuts) {
    ends[1] = ends[1 + draw_cut(shared.feature, count - 2)];
    ends[2] = static_cast<Row>(categories.size());
    count = 3;
  }

  Series& series = start_series(Series::Kind::categories, count, shared);
  series.shared.rows = {codes, categories.size()};
  series.ends = ends;
  series.trust = trust;
  std::fill_n(&mixed_[series.first], count, 0);
  for (std::size_t k = 0; k < channels_; ++k) {
    std::int64_t sum = 0;
    for (std::size_t entry = 0, i = 0; entry < count; ++entry) {
      for (; i < ends[entry]; ++i) sum += cells.at(k, categories[i].cell);
      column(k)[series.first + entry] = sum;
    }
  }
}

}  // namespace adaboost

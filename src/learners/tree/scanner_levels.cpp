// The scanner's splits of categories. Ordered by their mean answer, the levels make a series like
// any other, and with one output the best of all subsets is one of its cuts (Breiman et al. 1984).
#include <algorithm>
#include <cmath>
#include <numeric>

#include "learners/tree/scanner.hpp"

namespace adaboost {

namespace {
// Levels whose means are this close stay together, so that rounding cannot decide their order.
constexpr double level_tie = 1e-9;
}  // namespace

// The share of the gain from parting all levels that exceeds what noise would give. Under noise
// that gain is about chi-squared; three standard deviations are allowed for.
double Scanner::trust_in_levels(const Cells& cells, std::size_t present) {
  double* impurities = arena_.take<double>(cells.count);
  side_impurities(cells, Criterion::gini, false, impurities);
  const std::int64_t nothing = 0;
  double whole;
  side_impurities({&nothing, measure_->source, 0, 0, 1}, Criterion::gini, true, &whole);
  const double gain = whole - std::accumulate(impurities, impurities + cells.count, 0.0);
  const auto freedom = static_cast<double>(present - 1);
  const double noise = (freedom + 3 * std::sqrt(2 * freedom)) * whole * concentration_;
  return gain > noise ? 1 - noise / gain : 0;
}

void Scanner::add_levels(std::size_t feature, std::size_t rank, const Cells& cells) {
  const Statistics::Kind kind = growth_->statistics.kind;
  const Measure& measure = *measure_;
  const auto real = [&](std::size_t k, Row cell) { return measure.worth[k] * cells.at(k, cell); };
  struct Level {
    Row cell;
    double weight;
    double mean;
  };
  // The missing come last.
  Level* levels = arena_.take<Level>(cells.count);
  std::size_t present = 0;
  for (Row next = 1; next <= cells.count; ++next) {
    const Row cell = next < cells.count ? next : 0;
    double weight = 0;
    bool any = false;
    for (std::size_t k = 0; k < (kind == Statistics::Kind::targets ? 1 : measure.channels); ++k) {
      weight += real(k, cell);
      any |= cells.at(k, cell) != 0;
    }
    if (any) levels[present++] = {cell, weight, 0};
  }
  if (present < 2) return;
  double trust = 1;
  if (growth_->data.bins[feature].levels > many_levels) trust = trust_in_levels(cells, present);
  if (trust == 0) return;
  const double whole = trust < 1 ? impurity() : 0;

  // The channels whose share of a level's weight orders the levels.
  std::size_t first = 1, last = 2;
  if (kind == Statistics::Kind::labels) first = measure.channels / 2, last = measure.channels;
  if (growth_->statistics.by_class() && growth_->statistics.channels > 2) {
    first = 0, last = measure.channels;
  }
  Level* ordered = arena_.take<Level>(present);
  for (std::size_t output = first; output < last; ++output) {
    for (std::size_t i = 0; i < present; ++i) {
      const double own = real(output, levels[i].cell);
      const double weight = kind == Statistics::Kind::labels
                                ? own + real(output - first, levels[i].cell)
                                : levels[i].weight;
      ordered[i] = {levels[i].cell, weight, weight > 0 ? own / weight : 0};
    }
    std::ranges::sort(ordered, ordered + present, {}, &Level::mean);
    Row *codes = arena_.take<Row>(present), *ends = arena_.take<Row>(present + 1);
    std::size_t count = 0;
    for (Row i = 0; i < present; ++i) {
      codes[i] = cells.codes ? cells.codes[ordered[i].cell] : ordered[i].cell;
      if (i == 0 || ordered[i].mean - ordered[i - 1].mean > level_tie) ends[count++] = i;
    }
    ends[count++] = static_cast<Row>(present);
    if (count == 2) continue;

    const Place place{static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(output), 0, 0};
    Series& series = start_series(Series::Kind::levels, count,
                                  {whole,
                                   place,
                                   static_cast<std::uint32_t>(feature),
                                   levels[present - 1].cell == 0,
                                   {},
                                   {codes, present}});
    series.ends = ends;
    series.trust = trust;
    std::fill_n(&mixed_[series.first], count, 0);
    for (std::size_t k = 0; k < channels_; ++k) {
      std::int64_t sum = 0;
      for (std::size_t entry = 0, i = 0; entry < count; ++entry) {
        for (; i < ends[entry]; ++i) sum += cells.at(k, ordered[i].cell);
        column(k)[series.first + entry] = sum;
      }
    }
  }
}

}  // namespace adaboost

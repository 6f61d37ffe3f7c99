// The scanner's look inside bins, and its result.
#include <algorithm>
#include <cmath>

#include "kernels/quantise.hpp"
#include "kernels/sums.hpp"
#include "learners/tree/scanner.hpp"

namespace adaboost {

namespace {
// A bin of up to this many rows is opened straight into rows, and a larger one into runs.
constexpr std::size_t short_bin = 24;
constexpr std::size_t shortest_run = 8;
}  // namespace

void Scanner::open_all(const NodeRows& rows, Team& team, int lane) {
  flush();
  std::erase_if(openings_, [&](const Finding& cell) { return !matters(cell.value, cell.place); });
  if (openings_.empty()) return;
  if (growth_->statistics.by_class() && measure_->channels > 2) {
    channel_of_class_.resize(growth_->statistics.channels);
    for (std::uint32_t k = 0; k < measure_->channels; ++k)
      channel_of_class_[measure_->source[k]] = k;
  }
  const auto worse = [](const Finding& a, const Finding& b) { return a.value > b.value; };
  for (std::ptrdiff_t heaped = 0, turn = 1; !openings_.empty(); ++turn) {
    if (turn % 256 == 0) team.check(lane);
    while (heaped < std::ssize(openings_)) {
      std::push_heap(openings_.begin(), openings_.begin() + ++heaped, worse);
    }
    std::pop_heap(openings_.begin(), openings_.begin() + heaped--, worse);
    const Finding cell = openings_.back();
    openings_.pop_back();
    if (cell.value > leader_.value + tie) break;
    if (matters(cell.value, cell.place)) open(cell, rows);
  }
  openings_.clear();
}

void Scanner::open(const Finding& cell, const NodeRows& node) {
  Finding shared = cell;
  std::size_t step = 1;
  if (cell.rows.empty()) {
    shared.rows = node.sorted(cell.feature, static_cast<Code>(cell.place.code), sorter_, arena_);
    if (shared.rows.size() > short_bin) {
      step = std::max(shortest_run, static_cast<std::size_t>(std::sqrt(shared.rows.size())));
    }
  }
  // Runs end only where the value changes.
  const std::span<const Row> rows = shared.rows;
  Row* ends = arena_.take<Row>((rows.size() - cell.place.inside) / step + 2);
  std::size_t count = 0;
  for (std::size_t end = cell.place.inside; end < rows.size();) {
    ends[count++] = static_cast<Row>(end);
    for (end += step; end < rows.size() && !(rows[end] & new_value);) ++end;
  }
  ends[count++] = static_cast<Row>(rows.size());
  if (count <= 2 && step == 1) return;

  Series& series = start_series(Series::Kind::runs, count, shared);
  series.ends = ends;
  std::fill_n(&mixed_[series.first], count, step > 1);
  any_mixed_ |= step > 1;
  std::int64_t* sums = room(running_, channels_ + 8);
  std::fill_n(std::copy_n(cell.left, channels_, sums), 8, 0);
  for (std::size_t entry = 0; entry < count; ++entry) {
    if (entry > 0) add_rows(rows.subspan(ends[entry - 1], ends[entry] - ends[entry - 1]), sums);
    for (std::size_t k = 0; k < channels_; ++k) column(k)[series.first + entry] = sums[k];
  }
  flush();
}

inline void Scanner::add_rows(std::span<const Row> rows, std::int64_t* sums) {
  const Statistics& statistics = growth_->statistics;
  const TrainingRows& training = growth_->data.rows;
  const Measure& measure = *measure_;
  if (!statistics.by_class()) {
    const SumKernels& kernel = kernels<SumKernels>();
    constexpr std::size_t piece = 32;
    const std::size_t stride = growth_->stride();
    std::int64_t* amounts = room(amounts_, piece * stride);
    for (; !rows.empty(); rows = rows.subspan(std::min(piece, rows.size()))) {
      const std::size_t count = std::min(piece, rows.size());
      kernel.amounts(statistics.values, statistics.channels, measure.units, rows.data(), count,
                     stride, amounts);
      kernel.add_amounts(amounts, count, stride, sums);
    }
    return;
  }
  sums[measure.channels] += std::ssize(rows);
  if (measure.channels == 2) {
    const Row second = training.class_start[measure.source[1]];
    std::int64_t both = 0, upper = 0;
    for (const Row marked : rows) {
      const Row row = marked & ~new_value;
      const std::int64_t channel = row >= second;
      const std::int64_t amount = quantise(statistics.values[row], measure.units[channel]);
      both += amount;
      upper += amount & -channel;
    }
    sums[0] += both - upper;
    sums[1] += upper;
    return;
  }
  for (const Row marked : rows) {
    const Row row = marked & ~new_value;
    const std::uint32_t channel = channel_of_class_[training.classes[row]];
    sums[channel] += quantise(statistics.values[row], measure.units[channel]);
  }
}

// Midway between the node's values on either side of a cut, or infinity if there are none above.
double Scanner::threshold(const Finding& cut, const NodeRows& node) {
  const Dataset& data = growth_->data;
  const std::size_t slot = data.features[cut.feature].slot;
  const auto value = [&](Row marked) {
    return data.values.value(cut.feature, marked & ~new_value);
  };
  double below, above;
  if (cut.place.inside != whole_bin) {
    below = value(cut.rows[cut.place.inside - 1]);
    above = value(cut.rows[cut.place.inside]);
  } else {
    const auto code = static_cast<Code>(cut.place.code);
    const Code next = node.next_code(cut.feature, code);
    if (next == 0) return HUGE_VAL;
    if (data.binning.kind == Binning::Kind::grid) return data.bins[cut.feature].edges[code - 1];
    const auto sorted = [&](Code of) { return node.sorted(cut.feature, of, sorter_, arena_); };
    below = data.mixed[slot + code] ? value(sorted(code).back()) : data.high[slot + code];
    above = data.mixed[slot + next] ? value(sorted(next).front()) : data.low[slot + next];
  }
  const double middle = below / 2 + above / 2;
  return middle == above ? below : middle;
}

Split* Scanner::result(const NodeRows& rows, Arena& arena) {
  if (cuts_.empty()) return nullptr;
  const Finding* winner = &leader_;
  for (const Finding& cut : cuts_) {
    if (cut.value <= leader_.value + tie && cut.place < winner->place) winner = &cut;
  }
  Split& split = *new (arena.take<Split>(1)) Split;
  split.feature = static_cast<std::int32_t>(winner->feature);
  split.impurity = winner->value;
  split.saw_missing = winner->saw_missing;
  split.left_totals = arena.copy(winner->left, measure_->channels);
  if (growth_->data.features[winner->feature].categorical) {
    split.levels = {arena.copy(winner->rows.data(), winner->rows.size()), winner->rows.size()};
    split.left_levels = winner->place.inside;
    const auto left = split.levels.first(split.left_levels);
    split.missing_left = std::ranges::find(left, 0u) != left.end();
  } else {
    split.code = static_cast<Code>(winner->place.code);
    split.inside = winner->place.inside != whole_bin;
    split.threshold = threshold(*winner, rows);
    split.missing_left = !winner->place.missing_right;
  }
  return &split;
}

}  // namespace adaboost

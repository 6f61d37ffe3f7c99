// Adding up the rows of a node, and choosing its fixed-point units.
#pragma once

#include "kernels/sums.hpp"
#include "learners/tree/node.hpp"

namespace adaboost {

// Room for a measure of at most `channels`, without `sums`.
Measure blank_measure(std::size_t channels, Arena& arena);

// Sets the units from `sums`, so that the node's total nearly fills 64 bits.
void choose_units(const Statistics& statistics, Measure& measure);
// Sets `worth`, `weight` and `scale` from the totals and the units.
void normalise(const Statistics& statistics, Measure& measure);

// Adds up a node's rows from nothing, in units of its own.
Measure measure_rows(const Growth& growth, const Node& node, Arena& arena, Team& team);
// In the units of `parent`, with the given totals or with what they leave of the parent's.
Measure measure_part(const Growth& growth, const Measure& parent, const std::int64_t* totals,
                     bool rest, std::int64_t size, Arena& arena);
// From the totals that a weight rule keeps.
Measure measure_kept(const Growth& growth, std::int64_t size, Arena& arena);

// Whether a node is so light that its parent's units would blur the choice of a split.
bool is_light(const Node& node);
// What Scanner::begin asks for; 0 if it will not need it.
double concentration(const Growth& growth, const Node& node);
// Gives a leaf `sums`: from its totals where those are precise enough, and otherwise from its rows.
void settle_sums(const Growth& growth, Node& leaf, Arena& arena, Team& team);

// Calls action(rows, count, amounts) on the rows that count in a channel of a measure by class or,
// with channel 0, on all rows of any other.
template <class Action>
void visit_amounts(const Growth& growth, const RowSet& rows, const Measure& measure,
                   std::size_t channel, std::size_t begin, std::size_t end, Action&& action) {
  const Statistics& statistics = growth.statistics;
  const std::size_t stride = growth.stride();
  constexpr std::size_t capacity = 4096;
  alignas(64) std::int64_t near[capacity];
  Buffer<std::int64_t> far(stride > capacity ? stride : 0);
  std::int64_t* amounts = far.empty() ? near : far.data();
  const std::size_t step = std::max<std::size_t>(capacity / stride, 1);
  if (statistics.by_class()) {
    const std::vector<Row>& starts = growth.data.rows.class_start;
    begin = std::max<std::size_t>(begin, starts[measure.source[channel]]);
    end = std::min<std::size_t>(end, starts[measure.source[channel] + 1]);
  }
  if (begin >= end) return;
  rows.visit(begin, end, [&](const Row* some, std::size_t count) {
    for (std::size_t first = 0; first < count; first += step) {
      const std::size_t size = std::min(step, count - first);
      RowValues values = statistics.row_values();
      const Row* listed = some + first;
      if (values.width == stride && listed[size - 1] - listed[0] == size - 1 &&
          statistics.kind != Statistics::Kind::targets) {
        values.values += *std::exchange(listed, nullptr) * stride;
      }
      kernels<SumKernels>().amounts(values, measure.units + channel, listed, size, stride, amounts);
      action(some + first, size, amounts);
    }
  });
}

}  // namespace adaboost

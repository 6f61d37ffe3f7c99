// Adding up the rows of a node, and choosing its fixed-point units.
#pragma once

#include "kernels/training/sums.hpp"
#include "learners/tree/node.hpp"

namespace adaboost {

// Room for a measure of at most `channels`, without `sums`.
NodeSums blank_measure(std::size_t channels, Arena& arena);

// Below this share of their squares, the variance of a node's targets has lost too many digits to
// the distance from the centre. Ties are then still within a millionth of the variance.
constexpr double least_variance_share = 1e-6;

// Calls add(), which sets `sums`. Targets are measured from one of the node's own, so a group far
// from the rest keeps its digits; or, should that be a light outlier, once more from their mean.
template <class Add>
void add_about_centre(const Statistics& statistics, const RowSet& rows, NodeSums& measure,
                      Add add) {
  if (!statistics.of_targets() || rows.size == 0) return add();
  measure.centre = statistics.values[2 * std::size_t{rows.front()} + 1];
  add();
  const double mean = measure.sums[1] / measure.sums[0];
  if (mean * measure.sums[1] <= (1 - least_variance_share) * measure.sums[2]) return;
  measure.centre += mean;
  add();
}

// Sets the units from `sums`, so that the node's total nearly fills 64 bits. Gradients need no
// sums: lambda sets the precision that they need, so one unit serves all nodes.
void choose_units(const Statistics& statistics, NodeSums& measure);
// Sets `worth`, `weight` and `scale` from the totals and the units.
void normalise(const Statistics& statistics, NodeSums& measure);

// Adds up a node's rows from nothing, in units of its own.
NodeSums measure_rows(const TreeContext& context, const Node& node, Arena& arena, ThreadPool& pool);
// In the units of `parent`, with the given totals or with what they leave of the parent's.
NodeSums measure_part(const TreeContext& context, const NodeSums& parent,
                      const std::int64_t* totals, bool rest, std::int64_t size, Arena& arena);
// From the totals of all rows that a rule keeps.
NodeSums measure_kept(const TreeContext& context, std::int64_t size, Arena& arena);

// Whether a node is so light that its parent's units would blur the choice of a split.
bool is_light(const TreeContext& context, const Node& node);
// What pure noise gains for each degree of freedom of a split: as a share of the node's Gini or
// squared error or, for gradients, in the node's terms. 0 unless some feature has many levels.
double noise_gain(const TreeContext& context, const Node& node);
// Gives a leaf `sums`: from its totals where those are precise enough, and otherwise from its rows.
void settle_sums(const TreeContext& context, Node& leaf, Arena& arena, ThreadPool& pool);

// Calls action(rows, count, amounts) on the rows that count in a channel of a measure by class or,
// with channel 0, on all rows of any other.
template <class Action>
void visit_amounts(const TreeContext& context, const RowSet& rows, const NodeSums& measure,
                   std::size_t channel, std::size_t begin, std::size_t end, Action&& action) {
  const Statistics& statistics = context.statistics;
  const std::size_t stride = context.stride();
  constexpr std::size_t capacity = 4096;
  alignas(64) std::int64_t near[capacity];
  Buffer<std::int64_t> far(stride > capacity ? stride : 0);
  std::int64_t* amounts = far.empty() ? near : far.data();
  const std::size_t step = std::max<std::size_t>(capacity / stride, 1);
  if (statistics.by_class()) {
    const std::vector<Row>& starts = context.data.rows.class_start;
    begin = std::max<std::size_t>(begin, starts[measure.source[channel]]);
    end = std::min<std::size_t>(end, starts[measure.source[channel] + 1]);
  }
  if (begin >= end) return;
  rows.visit(begin, end, [&](const Row* some, std::size_t count) {
    for (std::size_t first = 0; first < count; first += step) {
      const std::size_t size = std::min(step, count - first);
      RowValues values = statistics.row_values(measure.centre);
      const Row* listed = some + first;
      if (values.form == RowValues::Form::plain && values.width == stride &&
          listed[size - 1] - listed[0] == size - 1) {
        values.values += *std::exchange(listed, nullptr) * stride;
      }
      kernels<SumKernels>().amounts(values, measure.units + channel, listed, size, stride, amounts);
      action(some + first, size, amounts);
    }
  });
}

}  // namespace adaboost

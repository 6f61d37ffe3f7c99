// Adding up the rows of a node, and choosing its fixed-point units.
#pragma once

#include "kernels/training/sums.hpp"
#include "learners/tree/node.hpp"

namespace adaboost {

// Room for the sums of at most `channels`, without `reals`.
NodeSums blank_sums(std::size_t channels, Arena& arena);

// A channel's total in double precision, with its factor.
inline double real_total(const Statistics& statistics, const NodeSums& sums, std::size_t k) {
  return static_cast<double>(sums.totals[k]) * (statistics.factor(sums.source[k]) / sums.units[k]);
}

// Chooses the centre and calls add(), which sets `reals`; and again if the centre proves a bad one.
template <class Add>
void add_about_centre(const Statistics& statistics, const RowSet& rows, NodeSums& sums, Add add) {
  if (rows.size == 0) return add();
  sums.centre = statistics.type->centre(statistics, rows);
  add();
  const double error = statistics.type->centre_error(sums);
  if (error == 0) return;
  sums.centre += error;
  add();
}

// Adds up a node's rows from nothing, in units of its own.
NodeSums sum_rows(const TreeContext& context, const Node& node, Arena& arena, ThreadPool& pool);
// In the units of `parent`, with the given totals or with what they leave of the parent's.
NodeSums sums_of_side(const TreeContext& context, const NodeSums& parent,
                      const std::int64_t* totals, bool rest, std::int64_t size, Arena& arena);
// From the totals of all rows that a rule keeps.
NodeSums sums_from_totals(const TreeContext& context, std::int64_t size, Arena& arena);

// What pure noise gains for each degree of freedom of a split; see StatisticType::add_noise. 0
// unless some feature has many categories.
double noise_gain(const TreeContext& context, const Node& node);
// Gives a leaf `reals`: from its totals where those are precise enough, and otherwise from its
// rows.
void settle_sums(const TreeContext& context, Node& leaf, Arena& arena, ThreadPool& pool);

// Calls action(rows, count, amounts) on the rows from `begin` up to `end`. By class, it takes those
// of one of the node's channels. Otherwise `channel` is 0, and it takes all.
template <class Action>
void visit_amounts(const TreeContext& context, const RowSet& rows, const NodeSums& node_sums,
                   std::size_t channel, std::size_t begin, std::size_t end, Action&& action) {
  const Statistics& statistics = context.statistics;
  const std::size_t stride = context.stride();
  // The amounts of one call, 32 KB, stay in the first-level cache.
  constexpr std::size_t capacity = 4096;
  alignas(64) std::int64_t near[capacity];
  Buffer<std::int64_t> far(stride > capacity ? stride : 0);
  std::int64_t* amounts = far.empty() ? near : far.data();
  const std::size_t step = std::max<std::size_t>(capacity / stride, 1);
  if (statistics.by_class()) {
    const std::vector<Row>& starts = context.data.rows.class_start;
    begin = std::max<std::size_t>(begin, starts[node_sums.source[channel]]);
    end = std::min<std::size_t>(end, starts[node_sums.source[channel] + 1]);
  }
  if (begin >= end) return;
  const RowValues of_all = statistics.row_values(node_sums.centre);
  rows.visit(begin, end, [&](const Row* some, std::size_t count) {
    for (std::size_t first = 0; first < count; first += step) {
      const std::size_t size = std::min(step, count - first);
      RowValues values = of_all;
      const Row* listed = some + first;
      // Consecutive rows whose values map one to one onto amounts need no list.
      if (values.form == RowValues::Form::plain && values.width == stride &&
          listed[size - 1] - listed[0] == size - 1) {
        values.values += listed[0] * stride;
        listed = nullptr;
      }
      kernels<SumKernels>().amounts(values, node_sums.units + channel, listed, size, stride,
                                    amounts);
      action(some + first, size, amounts);
    }
  });
}

}  // namespace adaboost

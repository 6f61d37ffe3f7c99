#include "learners/tree/sums/node_sums.hpp"

#include <cmath>

#include "learners/statistic/row_squares.hpp"

namespace adaboost {

namespace {

// Sums in double precision run in order over pieces of this many values, or of at least this many
// rows, whatever the threads. Changing either changes the last bits of results.
constexpr std::size_t piece_values = 8192, least_piece_rows = 1024;
// Rough nanoseconds to add one value and one amount. They only decide whether threads are used.
constexpr double value_cost = 0.5, amount_cost = 0.7;
// Two cache lines of sums lie between the totals of two threads, so that they share none.
constexpr std::size_t thread_gap = 16;

// Adds up the values of one class of a set or, for other statistics, all its values.
void add_values(const TreeContext& context, const RowSet& rows, std::size_t group, double centre,
                double* sums, ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  const TrainingRows& training = context.data.rows;
  const std::size_t width = statistics.by_class() ? 1 : statistics.channels;
  const std::size_t begin = statistics.by_class() ? training.class_start[group] : 0;
  const std::size_t end = statistics.by_class() ? training.class_start[group + 1] : training.size();
  const std::size_t piece = std::max(piece_values / width, least_piece_rows);
  std::vector<double> parts((end - begin + piece - 1) / piece * width);
  const double work = value_cost * rows.size * width * (end - begin) / (training.size() + 1);
  pool.run_ranges(end - begin, piece, work, [&](std::size_t first, std::size_t last, int) {
    std::vector<double> own(width);
    rows.visit(begin + first, begin + last, [&](const Row* some, std::size_t count) {
      kernels<SumKernels>().add_values(statistics.row_values(centre), some, count, own.data());
    });
    std::ranges::copy(own, &parts[first / piece * width]);
  });
  std::fill_n(sums, width, 0);
  for (std::size_t i = 0; i < parts.size(); ++i) sums[i % width] += parts[i];
  for (std::size_t k = 0; k < width; ++k) sums[k] *= statistics.factor(group + k);
}

// Closes up the channels of the classes that a node lacks, and appends the count of rows.
void keep_present(const Statistics& statistics, NodeSums& node_sums, std::int64_t size) {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < node_sums.channels; ++k) {
    if (statistics.by_class() && node_sums.totals[k] == 0) continue;
    node_sums.source[kept] = node_sums.source[k];
    node_sums.totals[kept] = node_sums.totals[k];
    node_sums.units[kept] = node_sums.units[k];
    if (node_sums.reals) node_sums.reals[kept] = node_sums.reals[k];
    ++kept;
  }
  node_sums.channels = kept;
  node_sums.source[kept] = static_cast<std::uint32_t>(statistics.channels);
  node_sums.totals[kept] = size;
  statistics.type->normalise(statistics, node_sums);
}

}  // namespace

NodeSums blank_sums(std::size_t channels, Arena& arena) {
  NodeSums node_sums{channels, arena.take<std::uint32_t>(channels + 1),
                     arena.take<std::int64_t>(channels + 1), arena.take<double>(channels),
                     arena.take<double>(channels)};
  for (std::uint32_t k = 0; k <= channels; ++k) node_sums.source[k] = k;
  return node_sums;
}

NodeSums sum_rows(const TreeContext& context, const Node& node, Arena& arena, ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  const std::size_t channels = statistics.channels, stride = context.stride();
  const std::size_t groups = statistics.by_class() ? channels : 1;
  NodeSums node_sums = blank_sums(channels, arena);
  if (node.depth == 0 && statistics.total > 0) {
    std::fill_n(node_sums.units, channels, full_weight / statistics.total);
  } else {
    if (!context.type().has_fixed_unit) {
      node_sums.reals = arena.take<double>(channels);
      add_about_centre(statistics, node.rows, node_sums, [&] {
        for (std::size_t k = 0; k < groups; ++k)
          add_values(context, node.rows, k, node_sums.centre, node_sums.reals + k, pool);
        context.communicator().sum({node_sums.reals, channels});
      });
    }
    context.type().choose_units(statistics, node_sums);
  }

  const std::size_t pitch = std::max(channels, stride) + thread_gap;
  std::vector<std::int64_t> totals(pool.size() * pitch);
  const std::size_t piece = context.data.rows.size() / pool.size() + 1;
  const double work = amount_cost * node.rows.size * stride;
  pool.run_ranges(context.data.rows.size(), piece, work, [&](auto begin, auto end, int thread) {
    for (std::size_t k = 0; k < groups; ++k) {
      visit_amounts(
          context, node.rows, node_sums, k, begin, end, [&](auto*, auto count, auto* some) {
            kernels<SumKernels>().add_amounts(some, count, stride, &totals[thread * pitch + k]);
          });
    }
  });
  for (std::size_t k = 0; k < channels; ++k) {
    node_sums.totals[k] = 0;
    for (int thread = 0; thread < pool.size(); ++thread)
      node_sums.totals[k] += totals[thread * pitch + k];
  }
  context.communicator().sum({node_sums.totals, channels});
  keep_present(statistics, node_sums, node.size);
  return node_sums;
}

NodeSums sums_of_side(const TreeContext& context, const NodeSums& parent,
                      const std::int64_t* totals, bool rest, std::int64_t size, Arena& arena) {
  NodeSums node_sums = blank_sums(parent.channels, arena);
  node_sums.centre = parent.centre;
  for (std::size_t k = 0; k < parent.channels; ++k) {
    node_sums.source[k] = parent.source[k];
    node_sums.units[k] = parent.units[k];
    node_sums.totals[k] = rest ? parent.totals[k] - totals[k] : totals[k];
  }
  keep_present(context.statistics, node_sums, size);
  return node_sums;
}

NodeSums sums_from_totals(const TreeContext& context, std::int64_t size, Arena& arena) {
  const Statistics& statistics = context.statistics;
  const WeightChanges* changes = statistics.changes;
  NodeSums node_sums = blank_sums(statistics.channels, arena);
  std::copy_n(changes ? changes->totals.data() : statistics.totals.data(), node_sums.channels,
              node_sums.totals);
  std::fill_n(node_sums.units, node_sums.channels, changes ? WeightChanges::unit : statistics.unit);
  keep_present(statistics, node_sums, size);
  return node_sums;
}

double noise_gain(const TreeContext& context, const Node& node) {
  if (!context.has_many_categories) return 0;
  RowSquares squares(context.data.rows, node.rows, context.copies);
  context.type().add_noise(context.statistics, node.sums, squares);
  return context.communicator().total(squares.total());
}

void settle_sums(const TreeContext& context, Node& leaf, Arena& arena, ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  NodeSums& node_sums = leaf.sums;
  if (node_sums.reals) return;
  node_sums.reals = arena.take<double>(node_sums.channels);
  bool rough = false;
  for (std::size_t k = 0; k < node_sums.channels; ++k) {
    node_sums.reals[k] = real_total(statistics, node_sums, k);
    if (context.type().is_precise(static_cast<double>(node_sums.totals[k]), leaf.size)) continue;
    rough = true;
    // A class can be added up again alone. Other channels are added up together, below.
    if (!statistics.by_class()) continue;
    add_values(context, leaf.rows, node_sums.source[k], 0, node_sums.reals + k, pool);
    context.communicator().sum({node_sums.reals + k, 1});
  }
  if (rough && !statistics.by_class()) {
    add_about_centre(statistics, leaf.rows, node_sums, [&] {
      add_values(context, leaf.rows, 0, node_sums.centre, node_sums.reals, pool);
      context.communicator().sum({node_sums.reals, node_sums.channels});
    });
  }
}

}  // namespace adaboost

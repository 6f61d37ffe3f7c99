#include "learners/tree/sums/node_sums.hpp"

#include <cmath>

namespace adaboost {

namespace {

constexpr double full = 0x1p59;
// Sums in double precision run over pieces of this many rows, in order, whatever the threads.
constexpr std::size_t piece_rows = 8192;

// Adds up the values of one class of a set or, for other statistics, all its values.
void add_values(const TreeContext& context, const RowSet& rows, std::size_t group, double centre,
                double* sums, ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  const TrainingRows& training = context.data.rows;
  const std::size_t width = statistics.by_class() ? 1 : statistics.channels;
  const std::size_t begin = statistics.by_class() ? training.class_start[group] : 0;
  const std::size_t end = statistics.by_class() ? training.class_start[group + 1] : training.size();
  const std::size_t piece = std::max<std::size_t>(piece_rows / width, 1024);
  std::vector<double> parts((end - begin + piece - 1) / piece * width);
  const double work = 0.5 * rows.size * width * (end - begin) / (training.size() + 1);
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
template <class Present>
void keep_present(const Statistics& statistics, NodeSums& measure, std::int64_t size,
                  Present present) {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < measure.channels; ++k) {
    if (statistics.by_class() && !present(k)) continue;
    measure.source[kept] = measure.source[k];
    measure.totals[kept] = measure.totals[k];
    measure.units[kept] = measure.units[k];
    if (measure.sums) measure.sums[kept] = measure.sums[k];
    ++kept;
  }
  measure.channels = kept;
  measure.source[kept] = static_cast<std::uint32_t>(statistics.channels);
  measure.totals[kept] = size;
  normalise(statistics, measure);
}

}  // namespace

NodeSums blank_measure(std::size_t channels, Arena& arena) {
  NodeSums measure{channels, arena.take<std::uint32_t>(channels + 1),
                   arena.take<std::int64_t>(channels + 1), arena.take<double>(channels),
                   arena.take<double>(channels)};
  for (std::uint32_t k = 0; k <= channels; ++k) measure.source[k] = k;
  return measure;
}

void choose_units(const Statistics& statistics, NodeSums& measure) {
  if (statistics.of_gradients()) {
    std::fill_n(measure.units, measure.channels, statistics.unit);
    return;
  }
  if (statistics.of_targets()) {
    const double weight = measure.sums[0], squares = std::max(measure.sums[2], 1e-280);
    measure.units[0] = full / weight;
    measure.units[1] = full / (std::sqrt(weight) * std::sqrt(squares));
    measure.units[2] = full / squares;
    return;
  }
  double weight = 0;
  for (std::size_t k = 0; k < measure.channels; ++k) weight += measure.sums[k];
  const double unit = full / std::max(weight, 1e-280);
  for (std::size_t k = 0; k < measure.channels; ++k) {
    // The lower limit keeps a class that weighs next to nothing from a unit of 0.
    measure.units[k] = std::max(unit * statistics.factor(measure.source[k]), 1e-280);
  }
}

void normalise(const Statistics& statistics, NodeSums& measure) {
  double weight = 0;
  for (std::size_t k = 0; k < measure.channels; ++k) {
    measure.worth[k] = statistics.factor(measure.source[k]) / measure.units[k];
    if (k < statistics.weight_channels(measure.channels))
      weight += measure.worth[k] * measure.totals[k];
  }
  measure.weight = measure.scale = weight;
  if (statistics.of_targets()) {
    measure.scale = measure.worth[2] * std::max<std::int64_t>(measure.totals[2], 1);
    measure.worth[0] /= weight;
    measure.worth[1] /= std::sqrt(weight) * std::sqrt(measure.scale);
    measure.worth[2] /= measure.scale;
  } else {
    measure.scale += statistics.outputs * statistics.l2;
    const double inverse = 1 / measure.scale;
    for (std::size_t k = 0; k < measure.channels; ++k) measure.worth[k] *= inverse;
  }
}

NodeSums measure_rows(const TreeContext& context, const Node& node, Arena& arena,
                      ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  const std::size_t channels = statistics.channels, stride = context.stride();
  const std::size_t groups = statistics.by_class() ? channels : 1;
  NodeSums measure = blank_measure(channels, arena);
  if (node.depth == 0 && statistics.total > 0) {
    std::fill_n(measure.units, channels, full / statistics.total);
  } else {
    if (!statistics.of_gradients()) {
      measure.sums = arena.take<double>(channels);
      add_about_centre(statistics, node.rows, measure, [&] {
        for (std::size_t k = 0; k < groups; ++k)
          add_values(context, node.rows, k, measure.centre, measure.sums + k, pool);
        context.communicator().sum({measure.sums, channels});
      });
    }
    choose_units(statistics, measure);
  }

  const std::size_t pitch = std::max(channels, stride) + 16;
  std::vector<std::int64_t> totals(pool.size() * pitch);
  const std::size_t piece = context.data.rows.size() / pool.size() + 1;
  const double work = 0.7 * node.rows.size * stride;
  pool.run_ranges(context.data.rows.size(), piece, work, [&](auto begin, auto end, int thread) {
    for (std::size_t k = 0; k < groups; ++k) {
      visit_amounts(context, node.rows, measure, k, begin, end, [&](auto*, auto count, auto* some) {
        kernels<SumKernels>().add_amounts(some, count, stride, &totals[thread * pitch + k]);
      });
    }
  });
  for (std::size_t k = 0; k < channels; ++k) {
    measure.totals[k] = 0;
    for (int thread = 0; thread < pool.size(); ++thread)
      measure.totals[k] += totals[thread * pitch + k];
  }
  context.communicator().sum({measure.totals, channels});
  keep_present(statistics, measure, node.size, [&](auto k) { return measure.totals[k] != 0; });
  return measure;
}

NodeSums measure_part(const TreeContext& context, const NodeSums& parent,
                      const std::int64_t* totals, bool rest, std::int64_t size, Arena& arena) {
  NodeSums measure = blank_measure(parent.channels, arena);
  measure.centre = parent.centre;
  for (std::size_t k = 0; k < parent.channels; ++k) {
    measure.source[k] = parent.source[k];
    measure.units[k] = parent.units[k];
    measure.totals[k] = rest ? parent.totals[k] - totals[k] : totals[k];
  }
  keep_present(context.statistics, measure, size, [&](auto k) { return measure.totals[k] != 0; });
  return measure;
}

NodeSums measure_kept(const TreeContext& context, std::int64_t size, Arena& arena) {
  const Statistics& statistics = context.statistics;
  const WeightChanges* changes = statistics.changes;
  NodeSums measure = blank_measure(statistics.channels, arena);
  std::copy_n(changes ? changes->totals.data() : statistics.totals.data(), measure.channels,
              measure.totals);
  std::fill_n(measure.units, measure.channels, changes ? WeightChanges::unit : statistics.unit);
  keep_present(statistics, measure, size, [&](auto k) { return measure.totals[k] != 0; });
  return measure;
}

// Each row is rounded by up to one unit. These limits keep the sum of that well under a tie.
bool is_light(const TreeContext& context, const Node& node) {
  if (context.statistics.of_gradients()) return false;
  const NodeSums& measure = node.measure;
  const double coarsest = *std::max_element(measure.worth, measure.worth + measure.channels);
  return coarsest * std::min(0x1p42 * node.size, 0x1p46) > 1;
}

// For weights it is the sum of the squares of the rows' shares, and for gradients their sum of
// squares over that of the hessians. A row of several copies is that many lighter rows.
double noise_gain(const TreeContext& context, const Node& node) {
  if (!context.has_many_levels) return 0;
  const Statistics& statistics = context.statistics;
  const NodeSums& measure = node.measure;
  const std::vector<Row>& starts = context.data.rows.class_start;
  double squares[4] = {};
  const auto add = [&](std::size_t begin, std::size_t end, auto square) {
    node.rows.visit(begin, end, [&, copies = context.copies](const Row* rows, std::size_t count) {
      const auto term = [&](Row row) {
        return copies.empty() ? square(row) : square(row) / copies[row];
      };
      double own[4] = {};
      std::size_t i = 0;
      for (; i + 4 <= count; i += 4) {
        for (std::size_t part = 0; part < 4; ++part) own[part] += term(rows[i + part]);
      }
      for (; i < count; ++i) own[0] += term(rows[i]);
      for (std::size_t part = 0; part < 4; ++part) squares[part] += own[part];
    });
  };
  const auto squared = [](double value) { return value * value; };
  if (statistics.of_gradients()) {
    add(0, starts.back(), [&, share = 1 / measure.weight / measure.scale](Row row) {
      const double* own = statistics.values + row * statistics.width() + statistics.outputs;
      return share * std::inner_product(own, own + statistics.outputs, own, 0.0);
    });
  } else if (!statistics.by_class()) {
    add(0, starts.back(), [&, share = 1 / measure.weight](Row row) {
      return squared(share * statistics.row_weight(row));
    });
  }
  for (std::size_t k = 0; statistics.by_class() && k < measure.channels; ++k) {
    const std::size_t group = measure.source[k];
    const double share = statistics.factor(group) / measure.weight;
    add(starts[group], starts[group + 1],
        [=, values = statistics.values](Row row) { return squared(share * values[row]); });
  }
  return context.communicator().total(squares[0] + squares[1] + squares[2] + squares[3]);
}

void settle_sums(const TreeContext& context, Node& leaf, Arena& arena, ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  NodeSums& measure = leaf.measure;
  if (measure.sums) return;
  measure.sums = arena.take<double>(measure.channels);
  // Eleven digits or more, even if every row was rounded the same way.
  const double precise = std::min(0x1p36 * leaf.size, 0x1p51);
  bool rough = statistics.of_targets();
  for (std::size_t k = 0; k < measure.channels; ++k) {
    const auto total = static_cast<double>(measure.totals[k]);
    measure.sums[k] = total * (statistics.factor(measure.source[k]) / measure.units[k]);
    if (statistics.of_gradients() || total == 0 || total >= precise) continue;
    rough = true;
    if (!statistics.by_class()) continue;
    add_values(context, leaf.rows, measure.source[k], 0, measure.sums + k, pool);
    context.communicator().sum({measure.sums + k, 1});
  }
  if (rough && !statistics.by_class()) {
    add_about_centre(statistics, leaf.rows, measure, [&] {
      add_values(context, leaf.rows, 0, measure.centre, measure.sums, pool);
      context.communicator().sum({measure.sums, measure.channels});
    });
  }
}

}  // namespace adaboost

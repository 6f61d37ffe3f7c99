#include "learners/tree/sums/whole_histogram.hpp"

#include "kernels/training/histogram.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

namespace {
// With more sums than this, a histogram leaves a core's own cache.
constexpr std::size_t most_sums = 100'000;
}  // namespace

bool WholeHistogram::pays(const TreeContext& context, std::size_t rows, const ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  if (statistics.by_class() && (statistics.channels > 2 || context.counted())) return false;
  const std::size_t slots = context.data.slot_count;
  if (HistogramBlock::size(context) >
      (rows > 20 * slots / context.data.features.size() ? 2 : 1) * most_sums)
    return false;
  return rows >= 2 * (pool.size() - 1) * slots;
}

void WholeHistogram::fill(Histogram& histogram, const RowSet& rows, const NodeSums& measure) const {
  const std::size_t size = context_.data.rows.size(), parts = pool_.size();
  spares_.resize(std::max(spares_.size(), parts));
  const double work = 0.2 * rows.size * context_.stride() * context_.data.features.size();
  pool_.run(parts, work, [&](std::size_t part, int) {
    Histogram& own = part == 0 ? histogram : spares_[part];
    own.assign(HistogramBlock::size(context_), 0);
    for (std::size_t k = 0; k < (context_.statistics.by_class() ? measure.channels : 1); ++k) {
      HistogramBlock::add_range(context_, context_.data.blocks, own, rows, measure, k,
                                size * part / parts, size * (part + 1) / parts, false);
    }
  });
  for (std::size_t part = 1; part < parts; ++part) {
    std::ranges::transform(histogram, spares_[part], histogram.begin(), std::plus());
  }
}

void WholeHistogram::remove(Histogram& histogram, const RowSet& rows,
                            const NodeSums& measure) const {
  spares_.resize(std::max<std::size_t>(spares_.size(), pool_.size()));
  fill(spares_[0], rows, measure);
  kernels<HistogramKernels>().subtract(histogram.data(), spares_[0].data(), histogram.size(),
                                       histogram.data());
}

void WholeHistogram::subtract(const Node& parent, const Node& sibling, Node& node) const {
  kernels<HistogramKernels>().subtract(parent.histogram->data(), sibling.histogram->data(),
                                       node.histogram->size(), node.histogram->data());
}

}  // namespace adaboost

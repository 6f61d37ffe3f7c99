#include "learners/tree/sums/whole_histogram.hpp"

#include "kernels/training/histogram.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

namespace {
// With more sums than this, a histogram leaves a core's own cache.
constexpr std::size_t most_sums = 100'000;
// With more rows than this per bin, the saving on the rows pays for a histogram twice that size.
constexpr std::size_t many_rows_per_bin = 20;
// Each further thread's histogram must be cleared and added in: two passes, worth a row per slot
// each.
constexpr std::size_t rows_per_spare_slot = 2;
// Rough nanoseconds to add one amount to one feature. It only decides whether threads are used.
constexpr double amount_cost = 0.2;
}  // namespace

bool WholeHistogram::pays(const TreeContext& context, std::size_t rows, const ThreadPool& pool) {
  const Statistics& statistics = context.statistics;
  if (statistics.by_class() && (statistics.channels > 2 || context.counted())) return false;
  const std::size_t slots = context.data.slot_count;
  const bool has_many_rows = rows > many_rows_per_bin * slots / context.data.features.size();
  if (HistogramBlock::size(context) > (has_many_rows ? 2 : 1) * most_sums) return false;
  return rows >= rows_per_spare_slot * (pool.size() - 1) * slots;
}

WholeHistogram::WholeHistogram(const TreeContext& context, std::vector<Histogram>& spares,
                               ThreadPool& pool)
    : context_(context), spares_(spares), pool_(pool) {
  if (std::ssize(spares_) < pool.size()) spares_.resize(pool.size());
}

void WholeHistogram::fill(Histogram& histogram, const RowSet& rows,
                          const NodeSums& node_sums) const {
  const std::size_t size = context_.data.rows.size(), parts = pool_.size();
  const double work = amount_cost * rows.size * context_.stride() * context_.data.features.size();
  pool_.run(parts, work, [&](std::size_t part, int) {
    Histogram& own = part == 0 ? histogram : spares_[part];
    own.assign(HistogramBlock::size(context_), 0);
    for (std::size_t k = 0; k < (context_.statistics.by_class() ? node_sums.channels : 1); ++k) {
      HistogramBlock::add_range(context_, context_.data.blocks, own, rows, node_sums, k,
                                size * part / parts, size * (part + 1) / parts, false);
    }
  });
  for (std::size_t part = 1; part < parts; ++part) {
    std::ranges::transform(histogram, spares_[part], histogram.begin(), std::plus());
  }
}

void WholeHistogram::remove(Histogram& histogram, const RowSet& rows,
                            const NodeSums& node_sums) const {
  fill(spares_[0], rows, node_sums);
  kernels<HistogramKernels>().subtract(histogram.data(), spares_[0].data(), histogram.size(),
                                       histogram.data());
}

void WholeHistogram::subtract(const Node& parent, const Node& sibling, Node& node) const {
  kernels<HistogramKernels>().subtract(parent.histogram->data(), sibling.histogram->data(),
                                       node.histogram->size(), node.histogram->data());
}

}  // namespace adaboost

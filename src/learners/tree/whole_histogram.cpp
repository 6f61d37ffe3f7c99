#include "learners/tree/whole_histogram.hpp"

#include "learners/tree/measure.hpp"

namespace adaboost {

namespace {
// With more sums than this, a histogram leaves a core's own cache.
constexpr std::size_t most_sums = 100'000;
}  // namespace

bool WholeHistogram::pays(const Growth& growth, std::size_t rows, const Team& team) {
  return growth.stride() > 1 && HistogramBlock::size(growth) <= most_sums &&
         rows >= 2 * (team.size() - 1) * growth.data.slot_count;
}

void WholeHistogram::fill(Histogram& histogram, const RowSet& rows, const Measure& measure) const {
  const std::size_t size = growth_.data.rows.size(), parts = team_.size();
  spares_.resize(std::max(spares_.size(), parts));
  const double work = 0.2 * rows.size * growth_.stride() * growth_.data.features.size();
  team_.run(parts, work, [&](std::size_t part, int) {
    Histogram& own = part == 0 ? histogram : spares_[part];
    own.assign(HistogramBlock::size(growth_), 0);
    HistogramBlock::add_range(growth_, growth_.data.blocks, own, rows, measure, 0,
                              size * part / parts, size * (part + 1) / parts, false);
  });
  for (std::size_t part = 1; part < parts; ++part) {
    std::ranges::transform(histogram, spares_[part], histogram.begin(), std::plus());
  }
}

void WholeHistogram::remove(Histogram& histogram, const RowSet& rows,
                            const Measure& measure) const {
  spares_.resize(std::max<std::size_t>(spares_.size(), team_.size()));
  fill(spares_[0], rows, measure);
  kernels<SumKernels>().subtract(histogram.data(), spares_[0].data(), histogram.size(),
                                 histogram.data());
}

void WholeHistogram::subtract(const Node& parent, const Node& sibling, Node& node) const {
  kernels<SumKernels>().subtract(parent.histogram->data(), sibling.histogram->data(),
                                 node.histogram->size(), node.histogram->data());
}

}  // namespace adaboost

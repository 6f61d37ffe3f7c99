#include "learners/tree/split/histogram_finder.hpp"

#include <cmath>

#include "kernels/training/best_cuts.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

namespace {

constexpr std::uint32_t not_allowed = ~std::uint32_t{0};

double rows_per_bin(const Dataset& data) {
  return 1.0 * data.rows.size() * data.features.size() / data.code_count;
}

class MaskedRows final : public NodeRows {
 public:
  MaskedRows(const TreeContext& context, const Node& node, const Histogram& histogram)
      : context_(context), node_(node), histogram_(histogram) {}

  std::span<const Row> sorted(std::size_t feature, Code code, RowSorter& sorter,
                              Arena& arena) const override {
    const std::span<const Row> all = context_.sorted.rows(feature, code, sorter);
    if (node_.rows.size == context_.data.rows.size()) return all;
    Row* own = arena.take<Row>(all.size() + 1);
    std::size_t count = 0;
    // A row that is passed over hands its mark on to the next.
    Row mark = 0;
    for (const Row marked : all) {
      const Row kept = has_bit(node_.rows.bits, marked & ~new_value);
      own[count] = marked | mark;
      mark = own[count] & new_value & (kept - 1);
      count += kept;
    }
    return {own, count};
  }

  Code next_code(std::size_t number, Code code) const override {
    const Feature& feature = context_.data.features[number];
    const Cells cells = HistogramBlock(context_, context_.data.blocks[feature.block])
                            .cells(histogram_, node_.measure, feature.slot, feature.codes);
    for (std::size_t next = code + 1; next < cells.count; ++next) {
      for (std::size_t k = 0; k < node_.measure.channels; ++k) {
        if (cells.at(k, next) != 0) return static_cast<Code>(next);
      }
    }
    return 0;
  }

 private:
  const TreeContext& context_;
  const Node& node_;
  const Histogram& histogram_;
};

}  // namespace

void HistogramFinder::begin_tree(const TreeContext& context, int threads) {
  context_ = &context;
  while (std::ssize(threads_) < threads) threads_.emplace_back();
  for (Job& job : jobs_) job.ranks.clear();
  const std::size_t allowed = context.features.size();
  if (context.options.max_features >= allowed || allowed < context.data.features.size()) {
    order_.begin_tree(context);
    for (Job& job : jobs_) job.ranks.assign(context.data.features.size(), not_allowed);
  }
}

void HistogramFinder::rank_features(Job& job) {
  if (job.ranks.empty()) return;
  order_.begin_node(*job.node);
  for (std::uint32_t rank = 0; rank < context_->features.size(); ++rank) {
    job.ranks[order_.feature(rank)] = rank;
  }
}

// The one place where the shards' histograms are added.
void HistogramFinder::sum_over_workers(Job& job) const {
  job.pooled.assign(job.histogram->size(), 0);
  for (const Block& block : context_->data.blocks) {
    HistogramBlock(*context_, block).copy(*job.histogram, job.node->measure, job.pooled);
  }
  context_->communicator().sum(job.pooled);
  job.histogram = &job.pooled;
}

HistogramFinder::PerThread& HistogramFinder::ready(int index) {
  PerThread& thread = threads_[index];
  if (std::exchange(thread.search, search_) != search_) {
    for (std::size_t i = 0; i < job_count_; ++i) {
      thread.scanners[i].begin(*context_, jobs_[i].node->measure, jobs_[i].noise_gain,
                               &jobs_[i].best);
    }
  }
  return thread;
}

void HistogramFinder::search(std::span<Node* const> nodes, const Prepare& prepare,
                             std::size_t rows_added, Arena& arena, ThreadPool& pool) {
  const TreeContext& context = *context_;
  const Dataset& data = context.data;
  ++search_;
  job_count_ = nodes.size();
  double scanning = 0;
  for (std::size_t i = 0; i < job_count_; ++i) {
    jobs_[i].node = nodes[i];
    jobs_[i].best = HUGE_VAL;
    jobs_[i].histogram = nodes[i]->histogram;
    jobs_[i].noise_gain = noise_gain(context, *nodes[i]);
    rank_features(jobs_[i]);
    scanning += 0.5 * data.code_count * nodes[i]->measure.channels;
  }
  const double adding =
      (0.3 + 0.1 * context.stride()) * rows_added * data.entry_count / (data.rows.size() + 1);
  const bool pooled = context.communicator().several();
  if (pooled) {
    pool.run(data.blocks.size(), adding,
             [&](std::size_t index, int) { prepare({context, data.blocks[index]}); });
    for (std::size_t i = 0; i < job_count_; ++i) sum_over_workers(jobs_[i]);
  }
  // With a block each, the threads end at about the same time, and so know the best edge by then.
  // Large bins are better dealt out evenly.
  const bool opens_at_once = std::ssize(data.blocks) <= pool.size() && rows_per_bin(data) < 80;
  pool.run(data.blocks.size(), adding + scanning, [&](std::size_t index, int number) {
    if (!pooled) prepare({context, data.blocks[index]});
    PerThread& thread = ready(number);
    for (std::size_t i = 0; i < job_count_; ++i) {
      scan(data.blocks[index], jobs_[i], thread.scanners[i], pool, number);
      thread.scanners[i].flush();
    }
    for (std::size_t i = 0; opens_at_once && i < job_count_; ++i) {
      thread.scanners[i].open_all(MaskedRows(context, *jobs_[i].node, *jobs_[i].histogram), pool,
                                  number);
    }
  });
  for (std::size_t i = 0; i < job_count_; ++i) conclude(i, arena, pool);
}

void HistogramFinder::scan(const Block& block, const Job& job, Scanner& scanner, ThreadPool& pool,
                           int index) {
  PerThread& thread = threads_[index];
  const Dataset& data = context_->data;
  const NodeSums& measure = job.node->measure;
  const HistogramBlock part(*context_, block);
  const auto add = [&](std::uint32_t number) {
    const Feature& feature = data.features[number];
    const std::uint32_t rank = job.ranks.empty() ? number : job.ranks[number];
    if (feature.constant || rank == not_allowed) return;
    if (block.is_sparse) part.complete(*job.histogram, measure, feature);
    Cells cells = part.cells(*job.histogram, measure, feature.slot, feature.codes);
    if (feature.has_mixed) cells.mixed = &data.mixed[feature.slot];
    scanner.add(number, rank, cells);
    if (feature.categorical && feature.codes > 1024) pool.check(index);
  };
  if (!block.is_sparse) {
    for (const std::uint32_t number : block.features) add(number);
    return;
  }
  // The rows with the usual value stay together, so one side of any split is a part of the others.
  const std::size_t count = block.features.size();
  double* bounds = room(thread.bounds, count);
  scanner.bound_parts(part.cells(*job.histogram, measure, block.unusual_slot, count), bounds);
  for (const std::uint32_t place : block.usual_is_mixed) bounds[place] = context_->least_impurity();
  const BestCutKernels& kernel = kernels<BestCutKernels>();
  std::uint32_t* places = room(thread.places, count + 8);
  const auto at_most = [&](double limit) {
    return std::span(places, kernel.hits(bounds, nullptr, nullptr, count, limit, places));
  };
  const std::uint32_t first = at_most(kernel.least(bounds, count))[0];
  add(block.features[first]);
  scanner.flush();
  for (const std::uint32_t place : at_most(scanner.limit())) {
    if (bounds[place] <= scanner.limit() && place != first) add(block.features[place]);
  }
}

void HistogramFinder::conclude(std::size_t index, Arena& arena, ThreadPool& pool) {
  const Dataset& data = context_->data;
  const MaskedRows rows(*context_, *jobs_[index].node, *jobs_[index].histogram);
  Scanner& chief = ready(0).scanners[index];
  const auto combine = [&] {
    for (int thread = 1; thread < pool.size(); ++thread) {
      if (threads_[thread].search == search_) chief.absorb(threads_[thread].scanners[index]);
    }
  };
  combine();
  const double work =
      chief.cells_to_open() * (100 + rows_per_bin(data) * jobs_[index].node->measure.channels);
  if (pool.size() > 1 && chief.cells_to_open() > 3 && work > 2e4) {
    for (int thread = pool.size() - 1; thread > 0; --thread)
      chief.deal(ready(thread).scanners[index], thread + 1);
    pool.run(pool.size(), work, [&](std::size_t share, int thread) {
      threads_[share].scanners[index].open_all(rows, pool, thread);
    });
    combine();
  }
  chief.open_all(rows, pool, 0);
  jobs_[index].node->split = chief.result(rows, arena);
}

}  // namespace adaboost

#include "learners/tree/sums/histogram.hpp"

#include <algorithm>

#include "kernels/training/histogram.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

namespace {
// With more codes than this, a megabyte of them, they leave a core's own cache and are prefetched.
constexpr std::size_t most_cached_codes = 500'000;
// A shorter run of consecutive rows does not pay for setting up the columns.
constexpr std::size_t least_run = 256;
}  // namespace

std::size_t HistogramBlock::size(const TreeContext& context) {
  const Statistics& statistics = context.statistics;
  return context.data.slot_count *
         (statistics.by_class() ? statistics.channels + context.counted() : context.stride());
}

std::size_t HistogramBlock::layers(const NodeSums& node_sums) const {
  return context_.statistics.by_class() ? node_sums.channels + context_.counted() : 1;
}

std::int64_t* HistogramBlock::layer(Histogram& histogram, std::size_t source) const {
  return &histogram[(source * context_.data.slot_count + block_.first_slot) * context_.stride()];
}

void HistogramBlock::add(std::int64_t* layer, const Row* rows, const std::int64_t* amounts,
                         std::size_t count) const {
  const HistogramKernels& kernel = kernels<HistogramKernels>();
  if (block_.is_sparse) {
    kernel.add_sparse(block_.starts.data(), block_.sparse.data(), rows, amounts, count,
                      context_.stride(), layer);
  } else if (block_.has_bytes) {
    const ByteCodes codes{block_.bytes.data(), block_.first_slots.data(), block_.features.size()};
    kernel.add_bytes(codes, rows, amounts, count, context_.stride(), layer);
  } else {
    const DenseCodes codes{block_.dense.data(), block_.features.size(), block_.pitch,
                           context_.data.entry_count > most_cached_codes};
    kernel.add_dense(codes, rows, amounts, count, context_.stride(), layer);
  }
}

void HistogramBlock::add_layer(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums,
                               std::size_t index, bool negate) const {
  std::int64_t* sums = layer(histogram, node_sums.source[index]);
  const std::size_t end = context_.data.rows.size();
  if (index == node_sums.channels) {
    std::int64_t ones[chunk_rows];
    std::ranges::fill(ones, negate ? -1 : 1);
    rows.visit(0, end, [&](const Row* some, std::size_t count) { add(sums, some, ones, count); });
    return;
  }
  add_range(context_, {&block_, 1}, histogram, rows, node_sums, index, 0, end, negate);
}

void HistogramBlock::add_range(const TreeContext& context, std::span<const Block> blocks,
                               Histogram& histogram, const RowSet& rows, const NodeSums& node_sums,
                               std::size_t channel, std::size_t begin, std::size_t end,
                               bool negate) {
  const std::size_t stride = context.stride();
  visit_amounts(context, rows, node_sums, channel, begin, end,
                [&](const Row* some, auto count, auto* amounts) {
                  if (negate)
                    std::transform(amounts, amounts + count * stride, amounts, std::negate());
                  // A run of rows is read by columns, which have no gaps between a feature's codes.
                  const bool is_run =
                      stride <= 4 && count >= least_run && some[count - 1] - some[0] == count - 1;
                  for (const Block& block : blocks) {
                    const HistogramBlock part(context, block);
                    std::int64_t* sums = part.layer(histogram, node_sums.source[channel]);
                    if (!is_run || block.is_sparse) {
                      part.add(sums, some, amounts, count);
                      continue;
                    }
                    ColumnCodes columns[widest_block];
                    for (const std::uint32_t number : block.features) {
                      const Feature& feature = context.data.features[number];
                      columns[feature.place] = {context.data.column(number) + some[0],
                                                feature.slot - block.first_slot};
                    }
                    kernels<HistogramKernels>().add_columns(columns, block.features.size(), amounts,
                                                            count, stride, sums);
                  }
                });
}

void HistogramBlock::fill(Histogram& histogram, const RowSet& rows,
                          const NodeSums& node_sums) const {
  for (std::size_t index = 0; index < layers(node_sums); ++index) {
    std::fill_n(layer(histogram, node_sums.source[index]), layer_size(), 0);
    add_layer(histogram, rows, node_sums, index, false);
  }
}

void HistogramBlock::remove(Histogram& histogram, const RowSet& rows,
                            const NodeSums& node_sums) const {
  for (std::size_t index = 0; index < layers(node_sums); ++index) {
    add_layer(histogram, rows, node_sums, index, true);
  }
}

void HistogramBlock::copy(Histogram& from, const NodeSums& node_sums, Histogram& to) const {
  if (&from == &to) return;
  for (std::size_t index = 0; index < layers(node_sums); ++index) {
    std::copy_n(layer(from, node_sums.source[index]), layer_size(),
                layer(to, node_sums.source[index]));
  }
}

void HistogramBlock::subtract(const Node& parent, const Node& sibling, Node& node) const {
  for (std::size_t index = 0, other = 0; index < layers(node.sums); ++index) {
    const std::uint32_t source = node.sums.source[index];
    const std::int64_t* whole = layer(*parent.histogram, source);
    std::int64_t* rest = layer(*node.histogram, source);
    while (sibling.sums.source[other] < source) ++other;
    if (sibling.sums.source[other] == source) {
      kernels<HistogramKernels>().subtract(whole, layer(*sibling.histogram, source), layer_size(),
                                           rest);
    } else if (whole != rest) {
      std::copy_n(whole, layer_size(), rest);
    }
  }
}

void HistogramBlock::follow(Histogram& histogram, const WeightChanges& changes,
                            const NodeSums& node_sums) const {
  for (const WeightChanges::Piece& piece : changes.pieces) {
    if (changes.afresh[piece.channel] || piece.rows.empty()) continue;
    add(layer(histogram, piece.channel), piece.rows.data(), piece.changes.data(),
        piece.rows.size());
  }
  for (std::size_t index = 0; index < node_sums.channels; ++index) {
    if (!changes.afresh[node_sums.source[index]]) continue;
    std::fill_n(layer(histogram, node_sums.source[index]), layer_size(), 0);
    add_layer(histogram, context_.statistics.rows, node_sums, index, false);
  }
}

Cells HistogramBlock::cells(const Histogram& histogram, const NodeSums& node_sums,
                            std::size_t first, std::size_t count) const {
  const std::size_t stride = context_.stride();
  const std::size_t channel_step = context_.statistics.by_class() ? context_.data.slot_count : 1;
  return {&histogram[first * stride], node_sums.source, channel_step, stride, count};
}

void HistogramBlock::complete(Histogram& histogram, const NodeSums& node_sums,
                              const Feature& feature) const {
  const Cells unusual = cells(histogram, node_sums, block_.unusual_slot + feature.place, 1);
  const Cells usual = cells(histogram, node_sums, feature.slot + feature.usual, 1);
  for (std::size_t k = 0; k < node_sums.channels + context_.counted(); ++k) {
    histogram[usual.channel(k) - histogram.data()] = node_sums.totals[k] - unusual.at(k, 0);
  }
}

}  // namespace adaboost

#include "learners/tree/sums/histogram.hpp"

#include <algorithm>

#include "kernels/training/histogram.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

std::size_t HistogramBlock::size(const TreeContext& context) {
  const Statistics& statistics = context.statistics;
  return context.data.slot_count *
         (statistics.by_class() ? statistics.channels + context.counted() : context.stride());
}

std::size_t HistogramBlock::planes(const NodeSums& measure) const {
  return context_.statistics.by_class() ? measure.channels + context_.counted() : 1;
}

std::int64_t* HistogramBlock::plane(Histogram& histogram, std::size_t source) const {
  return &histogram[(source * context_.data.slot_count + block_.first_slot) * context_.stride()];
}

void HistogramBlock::add(std::int64_t* plane, const Row* rows, const std::int64_t* amounts,
                         std::size_t count) const {
  const HistogramKernels& kernel = kernels<HistogramKernels>();
  if (block_.is_sparse) {
    kernel.add_sparse(block_.starts.data(), block_.sparse.data(), rows, amounts, count,
                      context_.stride(), plane);
  } else {
    const DenseCodes codes{block_.dense.data(), block_.features.size(), block_.pitch,
                           context_.data.entry_count > 500'000};
    kernel.add_dense(codes, rows, amounts, count, context_.stride(), plane);
  }
}

void HistogramBlock::add_plane(Histogram& histogram, const RowSet& rows, const NodeSums& measure,
                               std::size_t index, bool negate) const {
  std::int64_t* sums = plane(histogram, measure.source[index]);
  const std::size_t end = context_.data.rows.size();
  if (index == measure.channels) {
    std::int64_t ones[chunk_rows];
    std::ranges::fill(ones, negate ? -1 : 1);
    rows.visit(0, end, [&](const Row* some, std::size_t count) { add(sums, some, ones, count); });
    return;
  }
  add_range(context_, {&block_, 1}, histogram, rows, measure, index, 0, end, negate);
}

void HistogramBlock::add_range(const TreeContext& context, std::span<const Block> blocks,
                               Histogram& histogram, const RowSet& rows, const NodeSums& measure,
                               std::size_t channel, std::size_t begin, std::size_t end,
                               bool negate) {
  const std::size_t stride = context.stride();
  visit_amounts(
      context, rows, measure, channel, begin, end, [&](const Row* some, auto count, auto* amounts) {
        if (negate) std::transform(amounts, amounts + count * stride, amounts, std::negate());
        // A run of rows is read by columns, which have no gaps between a feature's codes.
        const bool is_run = stride <= 4 && count >= 256 && some[count - 1] - some[0] == count - 1;
        for (const Block& block : blocks) {
          const HistogramBlock part(context, block);
          std::int64_t* sums = part.plane(histogram, measure.source[channel]);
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
          kernels<HistogramKernels>().add_columns(columns, block.features.size(), amounts, count,
                                                  stride, sums);
        }
      });
}

void HistogramBlock::fill(Histogram& histogram, const RowSet& rows, const NodeSums& measure) const {
  for (std::size_t index = 0; index < planes(measure); ++index) {
    std::fill_n(plane(histogram, measure.source[index]), plane_size(), 0);
    add_plane(histogram, rows, measure, index, false);
  }
}

void HistogramBlock::remove(Histogram& histogram, const RowSet& rows,
                            const NodeSums& measure) const {
  for (std::size_t index = 0; index < planes(measure); ++index) {
    add_plane(histogram, rows, measure, index, true);
  }
}

void HistogramBlock::copy(Histogram& from, const NodeSums& measure, Histogram& to) const {
  for (std::size_t index = 0; &from != &to && index < planes(measure); ++index) {
    std::copy_n(plane(from, measure.source[index]), plane_size(), plane(to, measure.source[index]));
  }
}

void HistogramBlock::subtract(const Node& parent, const Node& sibling, Node& node) const {
  for (std::size_t index = 0, other = 0; index < planes(node.measure); ++index) {
    const std::uint32_t source = node.measure.source[index];
    const std::int64_t* whole = plane(*parent.histogram, source);
    std::int64_t* rest = plane(*node.histogram, source);
    while (sibling.measure.source[other] < source) ++other;
    if (sibling.measure.source[other] == source) {
      kernels<HistogramKernels>().subtract(whole, plane(*sibling.histogram, source), plane_size(),
                                           rest);
    } else if (whole != rest) {
      std::copy_n(whole, plane_size(), rest);
    }
  }
}

void HistogramBlock::follow(Histogram& histogram, const WeightChanges& changes,
                            const NodeSums& measure) const {
  for (const WeightChanges::Piece& piece : changes.pieces) {
    if (changes.afresh[piece.channel] || piece.rows.empty()) continue;
    add(plane(histogram, piece.channel), piece.rows.data(), piece.changes.data(),
        piece.rows.size());
  }
  for (std::size_t index = 0; index < measure.channels; ++index) {
    if (!changes.afresh[measure.source[index]]) continue;
    std::fill_n(plane(histogram, measure.source[index]), plane_size(), 0);
    add_plane(histogram, context_.statistics.rows, measure, index, false);
  }
}

Cells HistogramBlock::cells(const Histogram& histogram, const NodeSums& measure, std::size_t first,
                            std::size_t count) const {
  const std::size_t stride = context_.stride();
  const std::size_t channel_step = context_.statistics.by_class() ? context_.data.slot_count : 1;
  return {&histogram[first * stride], measure.source, channel_step, stride, count};
}

void HistogramBlock::complete(Histogram& histogram, const NodeSums& measure,
                              const Feature& feature) const {
  const Cells unusual = cells(histogram, measure, block_.unusual_slot + feature.place, 1);
  const Cells usual = cells(histogram, measure, feature.slot + feature.usual, 1);
  for (std::size_t k = 0; k < measure.channels + context_.counted(); ++k) {
    histogram[usual.channel(k) - histogram.data()] = measure.totals[k] - unusual.at(k, 0);
  }
}

}  // namespace adaboost

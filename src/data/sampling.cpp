#include "data/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace adaboost {

std::vector<Row> take(Key key, std::size_t count, std::size_t size) {
  std::vector<Row> items(size);
  std::iota(items.begin(), items.end(), Row{0});
  for (Row step = 0; step < count; ++step) {
    std::swap(items[step], items[shuffle_partner(key, step, static_cast<Row>(size))]);
  }
  items.resize(count);
  return items;
}

void Bootstrap::set_weights(std::span<const double> weights, ThreadPool& pool) {
  // Sums run within fixed pieces, so the parts change none of them.
  constexpr std::size_t piece = 2048;
  const std::size_t size = weights.size(), pieces = (size + piece - 1) / piece;
  parts_.resize(std::min<std::size_t>({pieces, static_cast<std::size_t>(pool.size()), 8}));
  std::vector<double> offsets(pieces + 1);
  pool.run(parts_.size(), 1.0 * size, [&](std::size_t index, int) {
    Part& part = parts_[index];
    part.first = pieces * index / parts_.size() * piece;
    part.size = std::min(size, pieces * (index + 1) / parts_.size() * piece) - part.first;
    part.cumulative.resize(part.size + 2);
    for (std::size_t begin = 0; begin < part.size; begin += piece) {
      const auto some = weights.subspan(part.first + begin, std::min(piece, part.size - begin));
      offsets[(part.first + begin) / piece + 1] =
          std::partial_sum(some.begin(), some.end(), part.cumulative.begin() + begin)[-1];
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  total_ = offsets.back();
  pool.run(parts_.size(), 2.0 * size, [&](std::size_t index, int) {
    Part& part = parts_[index];
    const double* offset = &offsets[part.first / piece];
    const double low = part.low = offset[0], high = offset[(part.size + piece - 1) / piece];
    // The last row takes a point that rounding puts at the very end.
    part.high = index + 1 < parts_.size() ? high : HUGE_VAL;
    const double scale = part.scale = part.size / std::max(high - low, 1e-280);
    part.guide.assign(part.size + 2, 0);
    double* cumulative = part.cumulative.data();
    Row* guide = part.guide.data();
    for (Row row = 0, last = static_cast<Row>(part.size - 1); row < last; ++row) {
      guide[static_cast<std::int64_t>(((cumulative[row] += offset[row / piece]) - low) * scale) +
            1] = row + 1;
    }
    std::fill_n(cumulative + part.size - 1, 3, HUGE_VAL);
    std::partial_sum(guide, guide + part.size + 2, guide,
                     [](Row a, Row b) { return std::max(a, b); });
  });
}

void Bootstrap::draw(Key key, std::size_t draws, std::span<double> counts, ThreadPool& pool) const {
  pool.run(parts_.size(), 5.0 * draws, [&](std::size_t index, int) {
    draw_part(parts_[index], key, draws, &counts[parts_[index].first]);
  });
}

void Bootstrap::draw_part(const Part& part, Key key, std::size_t draws, double* counts) const {
  std::fill_n(counts, part.size, 0);
  const double low = part.low, high = part.high, scale = part.scale, total = total_;
  const double* cumulative = part.cumulative.data();
  // In stages, so that the cache misses of many draws overlap.
  constexpr std::size_t batch = 512;
  double points[batch];
  Row rows[batch];
  for (std::size_t first = 0; first < draws; first += batch) {
    std::size_t size = 0;
    for (std::size_t draw = first; draw < std::min(draws, first + batch); ++draw) {
      const double point = points[size] = uniform(key, draw) * total;
      size += (point >= low) & (point < high);
    }
    for (std::size_t i = 0; i < size; ++i) {
      rows[i] = part.guide[static_cast<std::int64_t>((points[i] - low) * scale)];
    }
    for (std::size_t i = 0; i < size; ++i) {
      rows[i] += (cumulative[rows[i]] <= points[i]) + (cumulative[rows[i] + 1] <= points[i]);
    }
    for (std::size_t i = 0; i < size; ++i) {
      while (cumulative[rows[i]] <= points[i]) ++rows[i];
      counts[rows[i]] += 1;
    }
  }
}

}  // namespace adaboost

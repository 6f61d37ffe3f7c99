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

void Bootstrap::set_weights(std::span<const double> weights) {
  const std::size_t size = weights.size();
  cumulative_.resize(size + 2);
  std::partial_sum(weights.begin(), weights.end(), cumulative_.begin());
  total_ = cumulative_[size - 1];
  // The last row takes a point that rounding puts at the very end.
  std::fill(cumulative_.end() - 3, cumulative_.end(), HUGE_VAL);
  guide_.assign(size + 2, 0);
  const double scale = static_cast<double>(size) / total_;
  for (std::size_t row = 0; row + 1 < size; ++row) {
    ++guide_[static_cast<std::int64_t>(cumulative_[row] * scale) + 1];
  }
  std::partial_sum(guide_.begin(), guide_.end(), guide_.begin());
}

void Bootstrap::draw(Key key, std::size_t draws, std::span<double> counts) const {
  std::ranges::fill(counts, 0);
  const double scale = static_cast<double>(counts.size()) / total_;
  // In stages, so that the cache misses of many draws overlap.
  constexpr std::size_t batch = 256;
  double points[batch];
  Row rows[batch];
  for (std::size_t first = 0; first < draws; first += batch) {
    const std::size_t size = std::min(batch, draws - first);
    for (std::size_t i = 0; i < size; ++i) {
      points[i] = uniform(key, first + i) * total_;
      rows[i] = guide_[static_cast<std::int64_t>(points[i] * scale)];
    }
    for (std::size_t i = 0; i < size; ++i) {
      rows[i] += (cumulative_[rows[i]] <= points[i]) + (cumulative_[rows[i] + 1] <= points[i]);
    }
    for (std::size_t i = 0; i < size; ++i) {
      while (cumulative_[rows[i]] <= points[i]) ++rows[i];
      counts[rows[i]] += 1;
    }
  }
}

}  // namespace adaboost

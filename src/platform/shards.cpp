#include "platform/shards.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace adaboost {

namespace {

// Doubles travel as bits, each shard's in a part of the array that the others leave at 0.
template <class Combine>
void combine_all(const Shards& shards, std::span<double> values, Combine combine) {
  if (!shards.several()) return;
  const std::size_t size = values.size();
  std::vector<std::int64_t> all(shards.count * size);
  for (std::size_t i = 0; i < size; ++i) {
    all[shards.rank * size + i] = std::bit_cast<std::int64_t>(values[i]);
  }
  shards.exchange(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto value = std::bit_cast<double>(all[i]);
    values[i % size] = i < size ? value : combine(values[i % size], value);
  }
}

}  // namespace

void Shards::sum(std::span<double> values) const { combine_all(*this, values, std::plus()); }

void Shards::least(std::span<double> values) const {
  combine_all(*this, values, [](double a, double b) { return std::min(a, b); });
}

void Shards::greatest(std::span<double> values) const {
  combine_all(*this, values, [](double a, double b) { return std::max(a, b); });
}

void Shards::join(std::span<std::vector<double>> lists) const {
  if (!several()) return;
  std::vector<std::int64_t> starts(lists.size() * count + 1);
  for (std::size_t i = 0; i < lists.size(); ++i)
    starts[i * count + rank + 1] = std::ssize(lists[i]);
  exchange(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int64_t> all(starts.back());
  for (std::size_t i = 0; i < lists.size(); ++i) {
    std::ranges::transform(lists[i], all.begin() + starts[i * count + rank],
                           [](double value) { return std::bit_cast<std::int64_t>(value); });
  }
  exchange(all);
  for (std::size_t i = 0; i < lists.size(); ++i) {
    lists[i].resize(starts[(i + 1) * count] - starts[i * count]);
    std::transform(all.begin() + starts[i * count], all.begin() + starts[(i + 1) * count],
                   lists[i].begin(), [](std::int64_t bits) { return std::bit_cast<double>(bits); });
  }
}

}  // namespace adaboost

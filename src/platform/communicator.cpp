#include "platform/communicator.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <string>

namespace adaboost {

Communicator::Communicator(Shard shard, std::size_t rows, Exchange exchange)
    : shard_(std::move(shard)), exchange_(std::move(exchange)), owner_(std::this_thread::get_id()) {
  bool is_sound = shard_.rank < shard_.workers;
  std::size_t next_place = 0, rows_left = rows;
  for (const auto [place, size] : shard_.partitions) {
    is_sound &= place >= next_place && place < shard_.partition_count && size <= rows_left;
    next_place = place + 1;
    rows_left -= size;
  }
  if (!is_sound || rows_left != 0)
    throw std::invalid_argument("The shard does not describe these rows.");
}

void Communicator::require_one_worker(std::string_view what) const {
  if (!several()) return;
  throw std::invalid_argument("Training on several workers does not support " + std::string(what) +
                              ".");
}

// Threads of a pool would reach their sums in another order on each worker.
void Communicator::exchange(std::span<std::int64_t> values) const {
  if (std::this_thread::get_id() != owner_) {
    throw std::logic_error("Only the thread that started a fit may sum across its workers.");
  }
  if (!values.empty()) exchange_(values);
}

// Doubles travel as bits, each worker's in a part of the array that the others leave at 0.
template <class Combine>
void Communicator::combine_all(std::span<double> values, Combine combine) const {
  if (!several()) return;
  const std::size_t size = values.size();
  std::vector<std::int64_t> all(shard_.workers * size);
  for (std::size_t i = 0; i < size; ++i) {
    all[shard_.rank * size + i] = std::bit_cast<std::int64_t>(values[i]);
  }
  exchange(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto value = std::bit_cast<double>(all[i]);
    values[i % size] = i < size ? value : combine(values[i % size], value);
  }
}

void Communicator::sum(std::span<double> values) const { combine_all(values, std::plus()); }

void Communicator::least(std::span<double> values) const {
  combine_all(values, [](double a, double b) { return std::min(a, b); });
}

void Communicator::greatest(std::span<double> values) const {
  combine_all(values, [](double a, double b) { return std::max(a, b); });
}

void Communicator::join(std::span<std::vector<double>> lists) const {
  if (!several()) return;
  const std::size_t count = shard_.workers, rank = shard_.rank;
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

std::vector<std::int64_t> Communicator::positions(std::span<const std::uint32_t> rows) const {
  std::vector<std::int64_t> result(rows.size());
  std::iota(result.begin(), result.end(), 0);
  if (!several()) return result;
  std::vector<std::int64_t> counts(shard_.partition_count);
  auto first = rows.begin();
  std::size_t end = 0;
  for (const auto [place, size] : shard_.partitions) {
    end += size;
    counts[place] = std::lower_bound(first, rows.end(), end) - first;
    first += counts[place];
  }
  exchange(counts);
  std::vector<std::int64_t> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), std::int64_t{0});
  auto next = result.begin();
  for (const auto [place, size] : shard_.partitions) {
    std::iota(next, next + counts[place], starts[place]);
    next += counts[place];
  }
  return result;
}

std::vector<std::uint32_t> Communicator::sample(std::span<const std::uint32_t> order,
                                                std::span<const std::uint32_t> class_start,
                                                std::size_t size) const {
  // A local fit would order the rows by class, and within a class by partition.
  const std::size_t partition_count = shard_.partition_count;
  const std::size_t groups = (class_start.size() - 1) * partition_count;
  std::vector<std::int64_t> starts(groups + 1), own_start(groups, -1);
  for (std::size_t k = 0; k + 1 < class_start.size(); ++k) {
    auto first = order.begin() + class_start[k];
    std::size_t end = 0;
    for (const auto [place, rows] : shard_.partitions) {
      end += rows;
      const auto last = std::lower_bound(first, order.begin() + class_start[k + 1], end);
      own_start[k * partition_count + place] = first - order.begin();
      starts[k * partition_count + place + 1] = last - first;
      first = last;
    }
  }
  exchange(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto rows = static_cast<std::size_t>(starts.back());
  std::vector<std::uint32_t> chosen;
  for (std::size_t i = 0, group = 0; i < size; ++i) {
    const auto row = static_cast<std::int64_t>(i * (rows / size) + i * (rows % size) / size);
    while (starts[group + 1] <= row) ++group;
    if (own_start[group] >= 0)
      chosen.push_back(static_cast<std::uint32_t>(own_start[group] + row - starts[group]));
  }
  return chosen;
}

}  // namespace adaboost

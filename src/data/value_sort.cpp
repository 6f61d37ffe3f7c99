#include "data/value_sort.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace adaboost {

namespace {
// Runs of up to this many items are left to the closing insertion sort.
constexpr std::size_t short_run = 12;
// Values that stay crowded through this many distributions are left to a comparison sort.
constexpr int deepest = 4;
}  // namespace

void ValueSorter::sort(std::span<Valued> items) {
  if (items.size() > short_run) distribute(items, 0);
  for (std::size_t next = 1; next < items.size(); ++next) {
    const Valued item = items[next];
    std::size_t place = next;
    for (; place > 0 && item.value < items[place - 1].value; --place)
      items[place] = items[place - 1];
    items[place] = item;
  }
}

// Puts items into evenly spaced buckets, and does the same inside each crowded one.
void ValueSorter::distribute(std::span<Valued> items, int depth) {
  double low = items[0].value, high = low;
  for (const Valued& item : items) {
    low = std::min(low, item.value);
    high = std::max(high, item.value);
  }
  if (low == high) return;
  const std::size_t count = items.size(), buckets = std::min<std::size_t>(2 * count, 1 << 30);
  const double scale = static_cast<double>(buckets) / (high - low);
  if (depth == deepest || scale == 0 || std::isinf(scale)) {
    std::ranges::sort(items, {}, &Valued::value);
    return;
  }
  const auto bucket = [=](const Valued& item) {
    return static_cast<std::int32_t>((item.value - low) * scale);
  };
  Row* starts = room(starts_, buckets + 2);
  Valued* moved = room(moved_, count);
  std::fill_n(starts, buckets + 2, 0);
  Row fullest = 0;
  for (const Valued& item : items) fullest = std::max(fullest, ++starts[bucket(item) + 1]);
  std::partial_sum(starts, starts + buckets + 1, starts);
  for (const Valued& item : items) moved[starts[bucket(item)]++] = item;
  std::copy_n(moved, count, items.begin());
  if (fullest <= short_run) return;
  for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
    const std::int32_t run = bucket(items[begin]);
    while (end < count && bucket(items[end]) == run) ++end;
    if (end - begin > short_run) distribute(items.subspan(begin, end - begin), depth + 1);
  }
}

}  // namespace adaboost

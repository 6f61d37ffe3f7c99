#include "boosting/newton/leaf_quantiles.hpp"

#include <cmath>

#include "learners/training_target.hpp"

namespace adaboost {

namespace {

// Workers must agree on the buckets, so they always take the most. A local fit takes fewer for
// few values, since each bucket has to be cleared and read.
constexpr std::size_t least_buckets = 4, most_buckets = 256;

// The least and the greatest value get the first and the last bucket, so every pass drops some.
class Buckets {
 public:
  Buckets(double low, double high, std::size_t count)
      : low_(low), last_(count - 1.0), per_unit_((count - 0.5) / (high / 2 - low / 2) / 2) {}

  std::size_t of(double value) const {
    // Where the range is too narrow to divide by, the least value parts from all the others.
    const double place = value > low_ ? (value - low_) * per_unit_ : 0;
    return static_cast<std::int32_t>(std::min(place, last_));
  }

 private:
  double low_, last_, per_unit_;
};

}  // namespace

void LeafQuantiles::gather(Search& search, const RowSet& rows,
                           std::span<const double> values) const {
  Item* item = search.items.data();
  double low = HUGE_VAL, high = -HUGE_VAL;
  std::int64_t weight = 0;
  rows.visit(0, values.size(), [&](const Row* some, std::size_t count) {
    for (const Row row : std::span(some, count)) {
      *item++ = {values[row], weights_[row]};
      low = std::min(low, values[row]);
      high = std::max(high, values[row]);
      weight += weights_[row];
    }
  });
  search.low = low;
  search.high = high;
  search.next = HUGE_VAL;
  search.kept = weight;
}

void LeafQuantiles::pool_ranges() {
  if (!communicator_.several()) return;
  std::vector<double> ends;
  for (const Search& search : searches_)
    ends.insert(ends.end(), {search.low, -search.high, search.next});
  communicator_.least(ends);
  for (std::size_t leaf = 0; leaf < searches_.size(); ++leaf) {
    searches_[leaf].low = ends[3 * leaf];
    searches_[leaf].high = -ends[3 * leaf + 1];
    searches_[leaf].next = ends[3 * leaf + 2];
  }
}

// Returns whether any search is still open.
bool LeafQuantiles::lay_out_buckets() {
  std::size_t count = 0;
  for (Search& search : searches_) {
    if (!search.is_open()) continue;
    search.first_bucket = count;
    search.buckets = communicator_.several()
                         ? most_buckets
                         : std::clamp(search.items.size(), least_buckets, most_buckets);
    count += search.buckets;
  }
  buckets_.assign(count, 0);
  return count > 0;
}

void LeafQuantiles::fill_buckets(const Search& search) {
  const Buckets buckets(search.low, search.high, search.buckets);
  std::int64_t* weights = &buckets_[search.first_bucket];
  for (const Item item : search.items) weights[buckets.of(item.value)] += item.weight;
}

void LeafQuantiles::keep_bucket(Search& search) const {
  const std::int64_t* weights = &buckets_[search.first_bucket];
  std::size_t chosen = 0;
  while (search.below + weights[chosen] < search.enough) search.below += weights[chosen++];
  search.kept = weights[chosen];
  // The next value matters only if the share ends with this bucket.
  const Buckets buckets(search.low, search.high, search.buckets);
  std::size_t last = chosen;
  if (search.below + search.kept < search.exceeding) {
    const auto has_weight = [](std::int64_t weight) { return weight > 0; };
    last = std::find_if(weights + chosen + 1, weights + search.buckets, has_weight) - weights;
  }
  std::size_t count = 0;
  search.low = HUGE_VAL;
  search.high = -HUGE_VAL;
  for (const Item item : search.items) {
    const std::size_t bucket = buckets.of(item.value);
    if (bucket - chosen > last - chosen) continue;
    if (bucket == chosen) {
      search.items[count++] = item;
      search.low = std::min(search.low, item.value);
      search.high = std::max(search.high, item.value);
    } else {
      search.next = std::min(search.next, item.value);
    }
  }
  search.items = search.items.first(count);
}

std::vector<std::int64_t> LeafQuantiles::find(std::span<const RowSet> leaves,
                                              std::span<const double> values, double share,
                                              std::span<double> quantiles) {
  const std::size_t count = leaves.size();
  searches_.assign(count, {});
  items_.resize(values.size());
  for (std::size_t leaf = 0, first = 0; leaf < count; first += leaves[leaf++].size)
    searches_[leaf].items = std::span(items_).subspan(first, leaves[leaf].size);
  pool_.run(count, 2.0 * values.size(),
            [&](std::size_t leaf, int) { gather(searches_[leaf], leaves[leaf], values); });

  // Each leaf's rows, and then each one's weight.
  std::vector<std::int64_t> sums;
  for (const RowSet& rows : leaves) sums.push_back(static_cast<std::int64_t>(rows.size));
  for (const Search& search : searches_) sums.push_back(search.kept);
  communicator_.sum(sums);
  for (std::size_t leaf = 0; leaf < count; ++leaf) {
    Search& search = searches_[leaf];
    search.kept = sums[count + leaf];
    // Each row's weight has been rounded by up to one unit.
    const double slack = tie * search.kept + sums[leaf];
    search.enough = std::max<std::int64_t>(std::llround(share * search.kept - slack), 1);
    search.exceeding = std::llround(share * search.kept + slack) + 1;
  }

  const auto each_open = [&](auto action) {
    double work = 0;
    for (const Search& search : searches_) work += search.is_open() * search.items.size();
    pool_.run(count, work, [&](std::size_t leaf, int) {
      if (searches_[leaf].is_open()) action(searches_[leaf]);
    });
  };
  for (pool_ranges(); lay_out_buckets(); pool_ranges()) {
    each_open([&](Search& search) { fill_buckets(search); });
    communicator_.sum(buckets_);
    each_open([&](Search& search) { keep_bucket(search); });
  }

  for (std::size_t leaf = 0; leaf < count; ++leaf) {
    const Search& search = searches_[leaf];
    if (sums[leaf] == 0) continue;
    const bool is_between = search.below + search.kept < search.exceeding && search.next < HUGE_VAL;
    quantiles[leaf] = is_between ? std::midpoint(search.low, search.next) : search.low;
  }
  sums.resize(count);
  return sums;
}

}  // namespace adaboost

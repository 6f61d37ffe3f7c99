#include "boosting/newton/leaf_quantiles.hpp"

#include <cmath>

#include "kernels/training/quantise.hpp"
#include "learners/training_target.hpp"

namespace adaboost {

namespace {

// Workers must agree on the buckets, so they always take the most. A local fit takes fewer for
// few values, since each bucket has to be cleared and read.
constexpr std::size_t least_buckets = 4, most_buckets = 256;

}  // namespace

void LeafQuantiles::gather(Search& search, const RowSet& rows, std::span<const double> values) {
  search.next = HUGE_VAL;
  std::size_t next = search.first;
  rows.visit(0, values.size(), [&](const Row* some, std::size_t count) {
    double* own_values = &item_values_[next];
    std::int64_t *own_weights = &item_weights_[next], sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
      own_values[i] = values[some[i]];
      sum += own_weights[i] = quantise(weights_[some[i]], unit_);
    }
    search.kept += sum;
    next += count;
  });
  search.range = kernels<QuantileKernels>().range(item_values_.data() + search.first, search.count);
}

void LeafQuantiles::share_ranges() {
  if (!communicator_.several()) return;
  std::vector<double> ends;
  for (const Search& search : searches_)
    ends.insert(ends.end(), {search.range.low, -search.range.high, search.next});
  communicator_.least(ends);
  for (std::size_t leaf = 0; leaf < searches_.size(); ++leaf) {
    searches_[leaf].range.low = ends[3 * leaf];
    searches_[leaf].range.high = -ends[3 * leaf + 1];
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
                         : std::clamp(search.count, least_buckets, most_buckets);
    count += search.buckets;
  }
  buckets_.assign(count, 0);
  return count > 0;
}

void LeafQuantiles::fill_buckets(const Search& search) {
  Code* codes = item_buckets_.data() + search.first;
  kernels<QuantileKernels>().find_buckets(item_values_.data() + search.first, search.count,
                                          search.range, search.buckets, codes);
  const std::int64_t* weights = item_weights_.data() + search.first;
  std::int64_t* sums = &buckets_[search.first_bucket];
  for (std::size_t i = 0, count = search.count; i < count; ++i) sums[codes[i]] += weights[i];
}

void LeafQuantiles::keep_bucket(Search& search) {
  const std::int64_t* sums = &buckets_[search.first_bucket];
  Code chosen = 0;
  std::int64_t below = search.below;
  while (below + sums[chosen] < search.enough) below += sums[chosen++];
  search.below = below;
  search.kept = sums[chosen];
  // The next value matters only if the share ends with this bucket.
  Code last = chosen;
  if (search.below + search.kept < search.exceeding) {
    const auto has_weight = [](std::int64_t sum) { return sum > 0; };
    last = static_cast<Code>(std::find_if(sums + chosen + 1, sums + search.buckets, has_weight) -
                             sums);
  }
  const std::size_t end = search.first + search.count;
  search.count = 0;
  Row found[chunk_rows + list_overrun];
  for (std::size_t begin = search.first; begin < end; begin += chunk_rows) {
    const std::size_t hits = kernels<RowKernels>().find(
        &item_buckets_[begin], std::min(chunk_rows, end - begin), chosen, last, found);
    for (const Row hit : std::span(found, hits)) {
      const std::size_t item = begin + hit;
      if (item_buckets_[item] == chosen) {
        const std::size_t place = search.first + search.count++;
        item_values_[place] = item_values_[item];
        item_weights_[place] = item_weights_[item];
      } else {
        search.next = std::min(search.next, item_values_[item]);
      }
    }
  }
  search.range = kernels<QuantileKernels>().range(item_values_.data() + search.first, search.count);
}

std::vector<std::int64_t> LeafQuantiles::find(std::span<const RowSet> leaves,
                                              std::span<const double> values, double share,
                                              std::span<double> quantiles) {
  const std::size_t count = leaves.size();
  searches_.assign(count, {});
  item_values_.resize(values.size());
  item_weights_.resize(values.size());
  item_buckets_.resize(values.size());
  for (std::size_t leaf = 0, first = 0; leaf < count; first += leaves[leaf++].size) {
    searches_[leaf].first = first;
    searches_[leaf].count = leaves[leaf].size;
  }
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
    for (const Search& search : searches_) work += search.is_open() * search.count;
    pool_.run(count, work, [&](std::size_t leaf, int) {
      if (searches_[leaf].is_open()) action(searches_[leaf]);
    });
  };
  for (share_ranges(); lay_out_buckets(); share_ranges()) {
    each_open([&](Search& search) { fill_buckets(search); });
    communicator_.sum(buckets_);
    each_open([&](Search& search) { keep_bucket(search); });
  }

  for (std::size_t leaf = 0; leaf < count; ++leaf) {
    const Search& search = searches_[leaf];
    if (sums[leaf] == 0) continue;
    const bool is_between = search.below + search.kept < search.exceeding && search.next < HUGE_VAL;
    quantiles[leaf] = is_between ? std::midpoint(search.range.low, search.next) : search.range.low;
  }
  sums.resize(count);
  return sums;
}

}  // namespace adaboost

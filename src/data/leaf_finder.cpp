#include "data/leaf_finder.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/category.hpp"

namespace adaboost {

namespace {

// Every split looks at all rows, so a larger tree is left to a predictor, which follows paths.
constexpr std::size_t most_nodes = 512;
// A feature's centre is the median of this many rows. It changes only the time.
constexpr std::size_t centre_sample = 31;
// The rows of a matrix that stay in the cache from one feature to the next.
constexpr std::size_t rows_per_read = 512;

// Room for what RowKernels::find lists of a chunk.
using Found = Row[chunk_rows + list_overrun];

std::span<const Row> find_equal(const Code* codes, std::size_t count, Code code, Found& found) {
  return {found, kernels<RowKernels>().find(codes, count, code, code, found)};
}

}  // namespace

bool LeafFinder::suits(const Trees& tree, const Matrix& values) {
  return tree.feature.size() <= most_nodes && values.layout != Matrix::Layout::sparse_rows;
}

LeafFinder::LeafFinder(const TrainingRows& rows, std::span<const std::int32_t> levels)
    : size_(rows.size()),
      levels_(levels.begin(), levels.end()),
      columns_(rows),
      features_(levels.size()) {}

void LeafFinder::prepare(const Trees& trees, ThreadPool& pool) {
  std::vector<std::size_t> unread;
  std::vector<Valued> sample;
  for (const std::int32_t number : trees.feature) {
    if (number < 0 || features_[number].is_read) continue;
    Feature& feature = features_[number];
    feature.is_read = true;
    if (!columns_.is_dense()) {
      columns_.sample(number, size_, feature.entries);
      pool.check();
      continue;
    }
    columns_.sample(number, std::min(centre_sample, size_), sample);
    std::erase_if(sample, [](const Valued& item) { return std::isnan(item.value); });
    std::ranges::sort(sample, {}, &Valued::value);
    if (!sample.empty()) feature.centre = sample[sample.size() / 2].value;
    feature.codes.resize(size_);
    unread.push_back(number);
  }
  if (unread.empty()) return;
  pool.run_ranges(size_, rows_per_read, 2.0 * size_ * unread.size(),
                  [&](std::size_t begin, std::size_t end, int) {
                    for (const std::size_t feature : unread) read_codes(feature, begin, end);
                  });
}

void LeafFinder::read_codes(std::size_t feature, std::size_t begin, std::size_t end) {
  double values[rows_per_read];
  const std::size_t count = end - begin;
  columns_.read(feature, begin, {values, count});
  Code* codes = &features_[feature].codes[begin];
  if (levels_[feature] == 0)
    return kernels<RoutingKernels>().code(values, count, features_[feature].centre, codes);
  for (std::size_t i = 0; i < count; ++i)
    codes[i] = static_cast<Code>(code_of(values[i], levels_[feature]));
}

void LeafFinder::list_splits(const Trees& tree) {
  splits_.clear();
  goes_right_.clear();
  Code place = 0;
  for (std::size_t node = 0; node < tree.feature.size(); ++node) {
    const std::int32_t feature = tree.feature[node];
    if (feature < 0) {
      ++place;
      continue;
    }
    const bool missing_left = tree.missing_left[node];
    // The left subtree has 2 n - 1 nodes for its n leaves.
    const auto right = static_cast<Code>(place + (tree.right[node] - node) / 2);
    Split split{feature,
                {place, right, !missing_left, 0},
                tree.threshold[node],
                missing_left,
                goes_right_.size()};
    kernels<RoutingKernels>().code(&split.threshold, 1, features_[feature].centre,
                                   &split.by_code.high);
    splits_.push_back(split);
    if (levels_[feature] == 0) continue;
    goes_right_.resize(split.sides + levels_[feature] + 1, !missing_left);
    for (auto entry = tree.category_start[node]; entry < tree.category_start[node + 1]; ++entry)
      goes_right_[split.sides + tree.categories[entry]] = missing_left;
  }
}

bool LeafFinder::goes_right(const Split& split, double value) const {
  const std::int32_t categories = levels_[split.feature];
  if (categories > 0) return goes_right_[split.sides + code_of(value, categories)];
  return split.missing_left ? value > split.threshold : !(value <= split.threshold);
}

void LeafFinder::divide_numbers(const Split& split, std::size_t begin,
                                std::span<Code> places) const {
  const Code* codes = &features_[split.feature].codes[begin];
  const bool is_unsure =
      kernels<RoutingKernels>().split(codes, places.size(), split.by_code, places.data());
  if (!is_unsure) return;
  Found found;
  for (const Row i : find_equal(codes, places.size(), split.by_code.high, found)) {
    if (places[i] != split.by_code.from) continue;
    if (goes_right(split, columns_.value(split.feature, static_cast<Row>(begin + i))))
      places[i] = split.by_code.to;
  }
}

void LeafFinder::divide_categories(const Split& split, std::size_t begin,
                                   std::span<Code> places) const {
  const Code* codes = &features_[split.feature].codes[begin];
  const std::uint8_t* is_right = &goes_right_[split.sides];
  const Code sides[] = {split.by_code.from, split.by_code.to};
  Found found;
  for (const Row i : find_equal(places.data(), places.size(), sides[0], found))
    places[i] = sides[is_right[codes[i]]];
}

// All rows go the way of a zero, but for the entries that are found to go the other way.
void LeafFinder::divide_entries(const Split& split, std::size_t begin,
                                std::span<Code> places) const {
  const std::vector<Valued>& entries = features_[split.feature].entries;
  const Code from = split.by_code.from, to = split.by_code.to;
  const bool zero_right = goes_right(split, 0);
  Found others;
  std::size_t count = 0;
  for (auto entry = std::ranges::lower_bound(entries, begin, {}, &Valued::row);
       entry != entries.end() && entry->row < begin + places.size(); ++entry) {
    const Row i = others[count] = static_cast<Row>(entry->row - begin);
    count += (places[i] == from) & (goes_right(split, entry->value) != zero_right);
  }
  if (zero_right) {
    for (Code& place : places) place = place == from ? to : place;
  }
  for (const Row i : std::span(others, count)) places[i] = zero_right ? from : to;
}

void LeafFinder::find(const Trees& tree, std::span<Row> leaves, ThreadPool& pool) {
  prepare(tree, pool);
  list_splits(tree);
  const double work = 0.1 * size_ * splits_.size();
  pool.run_ranges(size_, chunk_rows, work, [&](std::size_t begin, std::size_t end, int) {
    alignas(64) Code padded[chunk_rows + 32] = {};  // RowKernels::find reads past the end
    const std::span<Code> places(padded, end - begin);
    for (const Split& split : splits_) {
      if (!columns_.is_dense()) {
        divide_entries(split, begin, places);
      } else if (levels_[split.feature] > 0) {
        divide_categories(split, begin, places);
      } else {
        divide_numbers(split, begin, places);
      }
    }
    std::ranges::copy(places, leaves.begin() + begin);
  });
}

}  // namespace adaboost

#include "prediction/batch/rank_bytes.hpp"

#include <bit>
#include <cmath>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// The ranks 0 to 254, and one value for NaN, fill a byte.
constexpr std::size_t most_narrow_thresholds = 254;
constexpr std::size_t most_wide_thresholds = (most_narrow_thresholds + 1) * low_digits - 1;

// Appends the splits of a tree whose leaves do not all vote alike.
void list_splits_that_matter(const Forest& forest, const LeafValues& values, std::size_t tree,
                             std::vector<std::uint32_t>& nodes) {
  // Returns the subtree's leftmost leaf.
  const auto visit = [&](auto& self, std::uint32_t node) -> std::size_t {
    if (forest.is_leaf(node)) return forest.first_leaf[tree] + forest.detail[node];
    const std::size_t before = nodes.size();
    const std::size_t left = self(self, forest.nodes[node].child);
    const std::size_t right = self(self, forest.nodes[node].child + 1);
    if (nodes.size() > before || !values.same(left, right)) nodes.push_back(node);
    return left;
  };
  visit(visit, forest.trees[tree].root);
}

// The distinct thresholds of some splits in order, and each split's place among them.
struct Distinct {
  std::vector<double> thresholds;
  std::vector<std::uint32_t> places;
};

// Thresholds repeat often, so a hash table finds the distinct ones before any are sorted.
Distinct distinct_thresholds(const Forest& forest, std::span<const std::uint32_t> nodes) {
  constexpr std::uint32_t vacant = UINT32_MAX;
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const int bits = static_cast<int>(std::bit_width(2 * nodes.size()));
  std::vector<std::uint32_t> table(std::size_t{1} << bits, vacant);
  std::vector<std::pair<double, std::uint32_t>> found;  // each with its place in this list
  Distinct distinct;
  distinct.places.reserve(nodes.size());
  for (const std::uint32_t node : nodes) {
    const double threshold = forest.nodes[node].threshold + 0.0;  // -0 becomes 0
    const auto pattern = std::bit_cast<std::uint64_t>(threshold);
    std::size_t at = (pattern ^ pattern >> 32) * golden_ratio >> (64 - bits);
    while (table[at] != vacant && found[table[at]].first != threshold) {
      at = (at + 1) & (table.size() - 1);
    }
    if (table[at] == vacant) {
      table[at] = static_cast<std::uint32_t>(found.size());
      found.emplace_back(threshold, table[at]);
    }
    distinct.places.push_back(table[at]);
  }
  std::sort(found.begin(), found.end(), [](auto& a, auto& b) { return a.first < b.first; });
  std::vector<std::uint32_t> sorted_place(found.size());
  for (const auto& [threshold, place] : found) {
    sorted_place[place] = static_cast<std::uint32_t>(distinct.thresholds.size());
    distinct.thresholds.push_back(threshold);
  }
  for (std::uint32_t& place : distinct.places) place = sorted_place[place];
  return distinct;
}

// Where the byte columns of a strip begin and end.
template <class ByteColumn>
std::pair<std::size_t, std::size_t> byte_columns_of(const std::vector<ByteColumn>& columns,
                                                    const Strip& strip) {
  const auto first_from = [&](std::size_t position) -> std::size_t {
    return std::ranges::lower_bound(columns, position * group_rows, {}, &ByteColumn::offset) -
           columns.begin();
  };
  return {first_from(strip.begin), first_from(strip.end)};
}

}  // namespace

RankBytes::RankBytes(const Forest& forest, const LeafValues& values, const Options& options)
    : tests_(forest.nodes.size(), {no_column, 0}) {
  // The splits by feature. A numeric feature has a second list, for the trees that are kept apart.
  std::vector<std::vector<std::uint32_t>> numeric(2 * forest.used.size());
  std::vector<std::vector<std::uint32_t>> categorical(forest.used.size());
  std::vector<std::uint32_t> of_tree;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const bool is_apart = !options.apart.empty() && options.apart[tree];
    of_tree.clear();
    list_splits_that_matter(forest, values, tree, of_tree);
    for (const std::uint32_t node : of_tree) {
      const std::size_t position = forest.position_of(node);
      (forest.splits_by_category(node) ? categorical[position] : numeric[2 * position + is_apart])
          .push_back(node);
    }
  }
  for (const auto& nodes : numeric) add_ranks(forest, nodes, options.allows_wide);
  for (auto& nodes : categorical) add_subsets(forest, nodes);
  double_thresholds_.resize(double_thresholds_.size() + threshold_padding, 0.0);
  float_thresholds_.resize(double_thresholds_.size());
  std::ranges::transform(double_thresholds_, float_thresholds_.begin(), narrow<float>);
}

void RankBytes::add_ranks(const Forest& forest, std::span<const std::uint32_t> nodes,
                          bool allows_wide) {
  if (nodes.empty()) return;
  const auto [thresholds, places] = distinct_thresholds(forest, nodes);
  const std::uint32_t offset = forest.nodes[nodes[0]].offset;
  const std::size_t most = allows_wide ? most_wide_thresholds : most_narrow_thresholds;
  std::vector<Test> tests;  // per threshold
  for (std::size_t first = 0; first < thresholds.size(); first += most) {
    const std::span some(&thresholds[first], std::min(most, thresholds.size() - first));
    for (std::uint32_t operand = 0; operand < some.size(); ++operand) {
      tests.push_back({static_cast<std::uint32_t>(ranks_.size()), operand});
    }
    if (some.size() > most_narrow_thresholds) {
      add_wide_rank(offset, some);
    } else {
      add_narrow_rank(offset, some);
    }
  }
  for (std::size_t at = 0; at < nodes.size(); ++at) tests_[nodes[at]] = tests[places[at]];
}

void RankBytes::add_narrow_rank(std::uint32_t offset, std::span<const double> thresholds) {
  const auto depth = static_cast<std::uint8_t>(std::bit_width(thresholds.size()));
  ranks_.push_back({offset, static_cast<std::uint32_t>(double_thresholds_.size()), depth,
                    static_cast<std::uint8_t>(thresholds.size() + 1)});
  const std::size_t end = std::size_t{1} << depth;
  double padded[most_narrow_thresholds + 2];
  std::fill(std::copy(thresholds.begin(), thresholds.end(), padded), padded + end, HUGE_VAL);
  // The search tree, a layer at a time, and then the same thresholds in order: see RankColumn.
  for (std::size_t gap = end; gap > 1; gap /= 2) {
    for (std::size_t at = gap / 2 - 1; at < end; at += gap)
      double_thresholds_.push_back(padded[at]);
  }
  double_thresholds_.push_back(0);
  double_thresholds_.insert(double_thresholds_.end(), padded, padded + end);
  // No vector of thresholds straddles two cache lines.
  double_thresholds_.resize(round_up(double_thresholds_.size(), 8), 0.0);
}

void RankBytes::add_wide_rank(std::uint32_t offset, std::span<const double> thresholds) {
  wide_thresholds_ += thresholds.size();
  std::vector<double> high;
  for (std::size_t at = low_digits - 1; at < thresholds.size(); at += low_digits) {
    high.push_back(thresholds[at]);
  }
  add_narrow_rank(offset, high);
  const std::size_t first = round_up(double_thresholds_.size(), low_digits);
  const std::size_t high_digits = ranks_.back().missing + 1;
  ranks_.push_back({offset, static_cast<std::uint32_t>(first), 0, 0});
  double_thresholds_.resize(first + high_digits * low_digits, HUGE_VAL);
  std::ranges::copy(thresholds, &double_thresholds_[first]);
}

void RankBytes::add_subsets(const Forest& forest, std::span<std::uint32_t> nodes) {
  if (nodes.empty()) return;
  const auto before = [&](std::uint32_t first, std::uint32_t second) {
    const CategorySplit &a = forest.category_split(first), &b = forest.category_split(second);
    if (a.missing_left != b.missing_left) return b.missing_left;
    return std::ranges::lexicographical_compare(a.listed, b.listed);
  };
  std::sort(nodes.begin(), nodes.end(), before);
  std::int32_t other = 0;
  for (const std::uint32_t node : nodes)
    other = std::max(other, forest.category_split(node).code_limit());
  const std::size_t table_size = round_up(other + 1, subset_page);
  subsets_.push_back({forest.nodes[nodes[0]].offset, other, size(), table_size, {}});
  std::vector<std::uint8_t>& tables = subsets_.back().tables;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const std::uint32_t node = nodes[index];
    if (index == 0 || before(nodes[index - 1], node)) {
      if (index == 0 || subset_bits_.back() == 8) {
        subset_bits_.push_back(0);
        tables.resize(tables.size() + table_size);
      }
      const CategorySplit& split = forest.category_split(node);
      const std::span table = std::span(tables).last(table_size);
      const auto bit = static_cast<std::uint8_t>(1 << subset_bits_.back()++);
      if (!split.missing_left) {
        for (std::uint8_t& byte : table) byte |= bit;
      }
      for (const std::int32_t code : split.listed) table[code] ^= bit;
    }
    tests_[node] = {static_cast<std::uint32_t>(size() - 1), subset_bits_.back() - 1U};
  }
}

std::uint32_t RankBytes::byte_limit(std::size_t byte_column, bool has_missing) const {
  if (is_numeric(byte_column)) return ranks_[byte_column].missing + has_missing;
  return 1 << subset_bits_[byte_column - ranks_.size()];
}

template <class T>
void RankBytes::fill(const T* tile, const Strip& strip, std::size_t units, bool has_missing,
                     Upcoming upcoming, std::uint8_t* bytes) const {
  const RankKernels<T>& kernel = kernels<RankKernels<T>>();
  const T* thresholds;
  if constexpr (std::is_same_v<T, float>) {
    thresholds = float_thresholds_.data();
  } else {
    thresholds = double_thresholds_.data();
  }
  const auto [begin, end] = byte_columns_of(ranks_, strip);
  kernel.rank(tile, strip.begin, strip.size(), units, has_missing, ranks_.data() + begin,
              end - begin, thresholds, upcoming, bytes + begin * batch_rows);
  std::int32_t codes[batch_rows];
  const auto [first, last] = byte_columns_of(subsets_, strip);
  for (const Subsets& feature : std::span(subsets_).subspan(first, last - first)) {
    kernel.encode(tile + (feature.offset - strip.begin * group_rows), strip.size(), units,
                  feature.other, codes);
    kernels<BatchKernels>().subsets(codes, units, feature.tables.data(), feature.table_size,
                                    feature.tables.size() / feature.table_size,
                                    bytes + feature.first_column * batch_rows);
  }
}

template void RankBytes::fill(const float*, const Strip&, std::size_t, bool, Upcoming,
                              std::uint8_t*) const;
template void RankBytes::fill(const double*, const Strip&, std::size_t, bool, Upcoming,
                              std::uint8_t*) const;

}  // namespace adaboost

#include "prediction/batch/rank_bytes.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// The ranks 0 to 254, and one value for NaN, fill a byte.
constexpr std::size_t most_thresholds = 254;

std::vector<std::uint32_t> splits_that_matter(const Forest& forest, const LeafValues& values) {
  std::vector<std::uint32_t> nodes;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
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
  return nodes;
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

RankBytes::RankBytes(const Forest& forest, const LeafValues& values)
    : tests_(forest.nodes.size(), {no_column, 0}) {
  const std::size_t positions = forest.used.size();
  const std::vector<std::uint32_t> nodes = splits_that_matter(forest, values);
  // A counting sort by feature, with the categorical ones last.
  const auto key = [&](std::uint32_t node) {
    return forest.position_of(node) + forest.splits_by_category(node) * positions;
  };
  std::vector<std::size_t> starts(2 * positions + 1);
  for (const std::uint32_t node : nodes) ++starts[key(node)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Use> uses(nodes.size());
  for (const std::uint32_t node : nodes) {
    uses[--starts[key(node)]] = {forest.nodes[node].threshold, node};
  }
  for (std::size_t index = 0; index < 2 * positions; ++index) {
    const std::span some(uses.data() + starts[index], uses.data() + starts[index + 1]);
    if (index < positions) {
      add_ranks(forest, some);
    } else {
      add_subsets(forest, some);
    }
  }
  double_thresholds_.resize(double_thresholds_.size() + threshold_padding, 0.0);
  float_thresholds_.resize(double_thresholds_.size());
  std::ranges::transform(double_thresholds_, float_thresholds_.begin(), narrow<float>);
}

void RankBytes::add_ranks(const Forest& forest, std::span<Use> uses) {
  std::sort(uses.begin(), uses.end(), [](Use& a, Use& b) { return a.threshold < b.threshold; });
  while (!uses.empty()) {
    double distinct[most_thresholds + 2];
    std::size_t count = 0, taken = 0;
    for (; taken < uses.size(); ++taken) {
      if (count == 0 || uses[taken].threshold != distinct[count - 1]) {
        if (count == most_thresholds) break;
        distinct[count++] = uses[taken].threshold;
      }
      tests_[uses[taken].node] = {static_cast<std::uint32_t>(ranks_.size()),
                                  static_cast<std::uint32_t>(count - 1)};
    }
    const auto missing = static_cast<std::uint8_t>(count + 1);
    const auto depth = static_cast<std::uint8_t>(std::bit_width(count));
    ranks_.push_back({forest.nodes[uses[0].node].offset,
                      static_cast<std::uint32_t>(double_thresholds_.size()), depth, missing});
    const std::size_t end = std::size_t{1} << depth;
    std::fill(distinct + count, distinct + end, HUGE_VAL);
    // The search tree, a layer at a time, and then the same thresholds in order: see RankColumn.
    for (std::size_t gap = end; gap > 1; gap /= 2) {
      for (std::size_t at = gap / 2 - 1; at < end; at += gap) {
        double_thresholds_.push_back(distinct[at]);
      }
    }
    double_thresholds_.push_back(0);
    double_thresholds_.insert(double_thresholds_.end(), distinct, distinct + end);
    // No vector of thresholds straddles two cache lines.
    double_thresholds_.resize(round_up(double_thresholds_.size(), 8), 0.0);
    uses = uses.subspan(taken);
  }
}

void RankBytes::add_subsets(const Forest& forest, std::span<Use> uses) {
  const auto split_of = [&](const Use& use) -> const CategorySplit& {
    return forest.category_split(use.node);
  };
  const auto before = [&](const Use& first, const Use& second) {
    const CategorySplit &a = split_of(first), &b = split_of(second);
    if (a.missing_left != b.missing_left) return b.missing_left;
    return std::ranges::lexicographical_compare(a.listed, b.listed);
  };
  std::sort(uses.begin(), uses.end(), before);
  std::size_t codes = 0;
  for (const Use& use : uses) {
    codes = std::max<std::size_t>(codes, split_of(use).code_limit());
  }
  for (std::size_t index = 0; index < uses.size(); ++index) {
    const Use& use = uses[index];
    if (index == 0 || before(uses[index - 1], use)) {
      if (index == 0 || subsets_.back().bits == 8) {
        subsets_.push_back(
            {forest.nodes[use.node].offset, 0, std::vector<std::uint8_t>(codes + 1)});
      }
      SubsetColumn& byte_column = subsets_.back();
      const auto bit = static_cast<std::uint8_t>(1 << byte_column.bits++);
      if (!split_of(use).missing_left) {
        for (std::uint8_t& byte : byte_column.bytes) byte |= bit;
      }
      for (const std::int32_t code : split_of(use).listed) byte_column.bytes[code] ^= bit;
    }
    tests_[use.node] = {static_cast<std::uint32_t>(size() - 1), subsets_.back().bits - 1};
  }
}

std::uint32_t RankBytes::byte_limit(std::size_t byte_column, bool has_missing) const {
  if (is_numeric(byte_column)) return ranks_[byte_column].missing + has_missing;
  return 1 << subsets_[byte_column - ranks_.size()].bits;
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
  const std::size_t rows = units * unit_rows;
  const auto [first, last] = byte_columns_of(subsets_, strip);
  for (std::size_t index = first; index < last; ++index) {
    const SubsetColumn& byte_column = subsets_[index];
    if (index == first || byte_column.offset != subsets_[index - 1].offset) {
      kernel.encode(tile + (byte_column.offset - strip.begin * group_rows), strip.size(), units,
                    static_cast<std::int32_t>(byte_column.bytes.size() - 1), codes);
    }
    const std::uint8_t* __restrict table = byte_column.bytes.data();
    std::uint8_t* __restrict out = bytes + (ranks_.size() + index) * batch_rows;
    for (std::size_t row = 0; row < rows; row += 8) {
      for (std::size_t step = 0; step < 8; ++step) out[row + step] = table[codes[row + step]];
    }
  }
}

template void RankBytes::fill(const float*, const Strip&, std::size_t, bool, Upcoming,
                              std::uint8_t*) const;
template void RankBytes::fill(const double*, const Strip&, std::size_t, bool, Upcoming,
                              std::uint8_t*) const;

}  // namespace adaboost

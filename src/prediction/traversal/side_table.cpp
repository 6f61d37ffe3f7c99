#include "prediction/traversal/side_table.hpp"

#include <cmath>

#include "kernels/common/category.hpp"

namespace adaboost {

namespace {

// The table may take as many bits as the model spends on its nodes and listed categories.
constexpr std::size_t bits_per_node = 256, bits_per_listed_code = 32;

// Calls action(node, position, split) for each split on categories.
template <class Action>
void each_category_split(const Forest& forest, Action action) {
  for (std::uint32_t node = 0; node < forest.nodes.size(); ++node) {
    if (forest.splits_by_category(node))
      action(node, forest.position_of(node), forest.category_split(node));
  }
}

std::vector<std::int32_t> other_codes(const Forest& forest) {
  std::vector<std::int32_t> other(forest.used.size());
  each_category_split(forest, [&](std::uint32_t, std::size_t position, const CategorySplit& split) {
    other[position] = std::max({other[position], split.code_limit(), 1});
  });
  return other;
}

}  // namespace

bool SideTable::suits(const Forest& forest) {
  if (forest.category_splits.empty()) return false;
  const std::vector<std::int32_t> other = other_codes(forest);
  std::size_t bits = 0, listed = 0;
  each_category_split(forest, [&](std::uint32_t, std::size_t position, const CategorySplit& split) {
    bits += other[position] + 1;
    listed += split.listed.size();
  });
  return bits < std::size_t{1} << 31 &&
         bits <= bits_per_node * forest.nodes.size() + bits_per_listed_code * listed;
}

SideTable::SideTable(const Forest& forest)
    : other_(other_codes(forest)), first_bit_(forest.nodes.size(), 0) {
  // The table begins with a zero for every code, which leaves and splits that send NaN left share.
  // A single one follows. Splits that send NaN right begin just before it, so that it is their bit
  // for the code 1.
  std::uint32_t bits = std::ranges::max(other_) + 2;
  const auto flip = [&](std::uint32_t bit) { words_[bit / 64] ^= std::uint64_t{1} << bit % 64; };
  words_.resize(bits / 64 + 1);
  flip(bits - 1);
  for (std::uint32_t node = 0; node < forest.nodes.size(); ++node) {
    if (!forest.is_leaf(node) && forest.detail[node] == Forest::missing_goes_right) {
      first_bit_[node] = bits - 2;
    }
  }
  each_category_split(forest,
                      [&](std::uint32_t node, std::size_t position, const CategorySplit& split) {
                        const std::uint32_t first = bits;
                        first_bit_[node] = first;
                        bits += other_[position] + 1;
                        words_.resize(bits / 64 + 1);
                        for (std::uint32_t bit = first; !split.missing_left && bit < bits; ++bit)
                          flip(bit);
                        for (const std::int32_t code : split.listed) flip(first + code);
                      });
}

template <class T>
void SideTable::encode(const T* tile, std::size_t rows, std::uint16_t* codes) const {
  for (std::size_t first = 0; first < rows; first += group_rows) {
    const std::size_t count = std::min(group_rows, rows - first);
    for (const std::int32_t other : other_) {
      for (std::size_t row = 0; row < count; ++row) {
        const std::int32_t code = other > 0 ? code_of(tile[row], other) : std::isnan(tile[row]);
        codes[row] = static_cast<std::uint16_t>(code);
      }
      tile += group_rows;
      codes += group_rows;
    }
  }
}

template void SideTable::encode(const float*, std::size_t, std::uint16_t*) const;
template void SideTable::encode(const double*, std::size_t, std::uint16_t*) const;

}  // namespace adaboost

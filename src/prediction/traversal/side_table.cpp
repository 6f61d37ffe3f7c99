#include "prediction/traversal/side_table.hpp"

namespace adaboost {

namespace {

// The table may take as many bits as the model spends on its nodes and listed categories.
constexpr std::size_t bits_per_node = 256, bits_per_listed_code = 32;

}  // namespace

SideTable::SideTable(const Forest& forest) : other(forest.used.size()) {
  const std::vector<CategorySplit>& splits = forest.category_splits;
  for (const CategorySplit& split : splits) {
    other[split.position] = std::max({other[split.position], split.code_limit(), 1});
  }
  std::size_t bits = 0, listed = 0;
  for (const CategorySplit& split : splits) {
    bits += other[split.position] + 1;
    listed += split.listed.size();
  }
  if (bits >= std::size_t{1} << 31 ||
      bits > bits_per_node * forest.nodes.size() + bits_per_listed_code * listed) {
    return;
  }
  words.resize(bits / 64 + 1);
  const auto flip = [&](std::uint32_t bit) { words[bit / 64] ^= std::uint64_t{1} << bit % 64; };
  std::uint32_t first = 0;
  for (const CategorySplit& split : splits) {
    first_bit.push_back(first);
    const std::uint32_t end = first + other[split.position] + 1;
    for (std::uint32_t bit = first; !split.missing_left && bit < end; ++bit) flip(bit);
    for (const std::int32_t code : split.listed) flip(first + code);
    first = end;
  }
}

}  // namespace adaboost

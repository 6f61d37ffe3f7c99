// Lets a traversal pass a split on categories without a branch: each such split has a bit per code,
// which tells whether that code goes right.
#pragma once

#include <vector>

#include "prediction/forest.hpp"

namespace adaboost {

struct SideTable {
  explicit SideTable(const Forest& forest);

  // Per tile position: the code of every value that no split lists, or 0 if it is numeric.
  std::vector<std::int32_t> other;
  // Both are empty if the bits would take more room than the forest.
  std::vector<std::uint32_t> first_bit;  // per split on categories
  std::vector<std::uint64_t> words;
};

}  // namespace adaboost

// Lets a traversal treat splits on numbers and on categories alike, without a branch. Each value
// gets a code, and each split a bit per code. A row goes right if that bit is set, or if its value
// is above the threshold, which is infinite at a split on categories.
#pragma once

#include <vector>

#include "prediction/forest.hpp"

namespace adaboost {

class SideTable {
 public:
  // Whether the table would be no larger than the forest.
  static bool suits(const Forest& forest);
  explicit SideTable(const Forest& forest);

  // Writes a code at the place of each value in the first rows of a tile.
  template <class T>
  void encode(const T* tile, std::size_t rows, std::uint16_t* codes) const;

  // Returns a function of a node and a code, which gives 1 if that code goes right there.
  auto reader() const {
    return
        [first = first_bit_.data(), words = words_.data()](std::uint32_t node, std::uint32_t code) {
          const std::uint32_t bit = first[node] + code;
          return static_cast<std::uint32_t>(words[bit / 64] >> bit % 64 & 1);
        };
  }

 private:
  // Per tile position: the code of every value that no split lists. It is 0 for a numeric feature,
  // whose code is 1 if the value is missing and otherwise 0.
  std::vector<std::int32_t> other_;
  Buffer<std::uint32_t> first_bit_;  // per node: where its bits begin in `words_`
  std::vector<std::uint64_t> words_;
};

}  // namespace adaboost

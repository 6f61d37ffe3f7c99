// The order that monotonic constraints put on the leaves of a tree.
//
// At a split on a constrained feature, no leaf on the lower side may exceed any on the upper side.
// Two rows that differ only in that feature part at such a split or not at all, whatever their
// other values are, so the tree is then monotone. A split that parts the missing values from the
// rest never parts such rows, and asks for no order.
#pragma once

#include <span>

#include "data/problem.hpp"
#include "model/model.hpp"

namespace adaboost {

// Throws std::invalid_argument unless there are no signs, or they suit the problem.
void check_monotonic(std::span<const std::int8_t> signs, const Problem& problem);

// The sign that a split asks for: 1 if its right side is the upper one, -1 if its left, or 0.
int sign_of_split(std::span<const std::int8_t> signs, std::int32_t feature, double threshold);

// Values and weights are per leaf, in preorder.
class LeafOrder {
 public:
  // Of the last tree among `trees`, whose root is node `first`. It reads only the splits.
  LeafOrder(std::span<const std::int8_t> signs, const Trees& trees, std::size_t first = 0);

  bool is_empty() const { return splits_.empty(); }
  // Moves the values to the nearest ones that are in order, by weighted least squares: isotonic
  // regression. Leaves that are out of order get their weighted mean.
  void pool(std::span<double> values, std::span<const double> weights) const;
  // Mends votes that rounding or smoothing has put out of order, though their values were not. It
  // only copies votes, and keeps the one farther from 0, which was smoothed less.
  void mend(std::span<double> votes) const;

 private:
  struct Leaves {
    std::size_t first, count;
  };
  struct Sides {
    Leaves lower, upper;
  };

  template <class Meet>
  void enforce(std::span<double> values, Meet meet) const;

  std::vector<Sides> splits_;  // each after those below it
};

}  // namespace adaboost

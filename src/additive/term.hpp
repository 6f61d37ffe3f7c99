// A term of an additive model: a table of values over one feature or two.
#pragma once

#include <cstddef>
#include <vector>

#include "data/indices.hpp"

namespace adaboost {

// One side of a term's table.
struct Axis {
  std::size_t feature = 0;
  std::vector<Code> places;   // by the feature's code: its place along the axis
  std::size_t size = 0;       // how many places there are
  std::size_t unordered = 0;  // the first places, which are no one's neighbours; pairs ignore it
  int direction = 0;          // 1 or -1 if the term may only rise or fall along the other places
};

// Its cells lie row by row: the first axis runs down, and the second across.
struct Term {
  bool is_pair() const { return axes.size() == 2; }
  std::size_t height() const { return axes[0].size; }
  std::size_t width() const { return is_pair() ? axes[1].size : 1; }
  std::size_t size() const { return height() * width(); }

  std::vector<Axis> axes;
};

}  // namespace adaboost

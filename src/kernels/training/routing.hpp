// Sending rows down a tree by 16-bit codes, one split at a time.
//
// Leaves are numbered from left to right, and a row's place is the first leaf below the node that
// it has reached. Going left keeps that number, so a split changes only the rows that go right.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

struct CodeSplit {
  Code from, to;   // the places of the node and of its right child
  Code low, high;  // the codes from one to the other stay left
};

struct RoutingKernels {
  // The leading 16 bits of each value less `centre`, as a float. A larger value never has a lower
  // code, and only NaN has the code 0.
  void (*code)(const double* values, std::size_t count, double centre, Code* codes);
  // Returns whether a row of the node has the code `high`.
  bool (*split)(const Code* codes, std::size_t count, CodeSplit split, Code* places);
};

}  // namespace adaboost

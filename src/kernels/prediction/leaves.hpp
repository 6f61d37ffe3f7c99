// Adds up the votes of the leaves that rows have reached, tree by tree.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// Values that a kernel may read past the end of a table.
constexpr std::size_t table_padding = 64;

// The weighted votes of leaves, in one of three layouts: dense if `outputs` is null, one value per
// leaf if `starts` is null, and otherwise a list of values per leaf.
struct LeafTable {
  // Scores per row: 1, or the outputs rounded up to a multiple of 4.
  std::size_t width;
  // Leaves x width if dense. Otherwise values[i] belongs to the output outputs[i].
  const double* values;
  const std::int32_t* outputs;
  // Leaf i owns the values starts[i]:starts[i + 1].
  const std::size_t* starts;
};

// Row r reached the leaf first_leaf[t] + numbers[t * pitch + r] in tree t.
template <class Number>
struct Reached {
  const Number* numbers;
  std::size_t pitch;
  const std::uint32_t* first_leaf;  // one more than the trees
  std::size_t trees;
  std::size_t rows;
};

template <class Number>
struct LeafKernels {
  // Adds the values of the reached leaves, in the order of the trees, to rows x width scores.
  void (*add)(const LeafTable& table, const Reached<Number>& reached, double* scores);
};

}  // namespace adaboost

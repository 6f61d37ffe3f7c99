// Adds up the votes of the leaves that rows have reached, tree by tree.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// Values that a kernel may read past the end of a table.
constexpr std::size_t table_padding = 32;

struct LeafTable {
  // Scores per row: 1, or the outputs rounded up to a multiple of 4.
  std::size_t width;
  // Leaves x width; or, with `outputs`, one value and its output per leaf.
  const double* values;
  const std::int32_t* outputs;
  // Where some of those leaves have more than one value, leaf i owns starts[i]:starts[i + 1].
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
  void (*add)(const LeafTable& table, const Reached<Number>& reached, double* scores);
};

struct LabelKernels {
  // Per row of `width` scores: whether its one output is above `cut`, or its first largest output.
  void (*label)(const double* scores, std::size_t rows, std::size_t outputs, std::size_t width,
                double cut, std::int32_t* labels);
};

}  // namespace adaboost

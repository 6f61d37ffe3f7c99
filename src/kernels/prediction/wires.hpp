// The inner loops of bit-sliced trees. prediction/batch/bit_sliced_trees.hpp has the method.
//
// A wire holds one bit per row of a batch, so one logical operation on wires serves all its rows.
// Transposed, a byte column is eight wires.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/prediction/batch.hpp"

namespace adaboost {

struct alignas(batch_rows / 8) Wire {
  std::uint64_t words[batch_rows / 64];
};

// A wire is named by its offset in words from the first of an array. A processor scales such an
// offset as it loads, which it cannot do for an index.
constexpr std::uint32_t wire_words = batch_rows / 64;
// The offset of a wire in the array of the forks' results.
using Result = std::uint16_t;
// That array begins with a wire of ones and a wire of zeros.
constexpr Result all_rows = 0, no_rows = wire_words, first_result = 2 * wire_words;
// The lists that the kernels `number` and `parity` read are padded with no_rows to a multiple of
// these.
constexpr std::size_t number_step = 8, parity_step = 2;

// Compares the number on `bits` wires, lowest bit first, with each value below `values`. Wire v of
// the output tells whether the number is above v. The top bit must be needed to write values - 1.
struct Comparison {
  std::uint32_t first_bit, out;
  std::uint16_t bits, values;
};

// Whether a rank is above a value, from the comparisons of its two digits. If the low digit is
// above the value's, the high digit must be at least the value's, and otherwise above it.
struct WireTest {
  std::uint32_t low_is_above;
  std::uint32_t high_is_at_least;  // the next wire tells whether it is above
};

// Copies `count` wires, without the rows for which `is_missing` holds.
struct Exclusion {
  WireTest is_missing;
  std::uint32_t from, to, count;
};

// Gives test ? yes : no, row by row.
struct Fork {
  WireTest test;
  Result yes, no;
};

struct WireKernels {
  // Turns byte columns into wires, lowest bit first, or wires back into byte columns.
  void (*transpose)(Wire* byte_columns, std::size_t count);
  // Each output is preceded by a wire of ones, which this writes too: every number is above -1.
  void (*compare)(const Comparison* comparisons, std::size_t count, Wire* wires);
  void (*exclude)(const Exclusion* exclusions, std::size_t count, Wire* wires);
  // Writes the forks' results one after another, from first_result on.
  void (*fork)(const Fork* forks, std::size_t count, const Wire* wires, Wire* results);
  // List i is lists[starts[i]:starts[i + 1]], and each of its wires has only rows of the one
  // before. Writes `bits` wires per list: in how many of its wires each row is. `bits` is 8 or 16.
  void (*number)(const Result* lists, const std::uint32_t* starts, std::size_t count,
                 const Wire* results, std::size_t bits, Wire* out);
  // Writes one wire per list, of any wires: whether each row is in an odd number of them.
  void (*parity)(const Result* lists, const std::uint32_t* starts, std::size_t count,
                 const Wire* results, Wire* out);
  // Joins a column of low bytes, and the next one of high bytes, in place.
  void (*widen)(Wire* byte_columns, std::size_t pairs);
};

}  // namespace adaboost

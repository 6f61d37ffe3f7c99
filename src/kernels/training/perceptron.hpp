// The perceptron's passes over the rows.
//
// It learns in mini-batches: the rows of a block are scored together, and then their mistakes are
// all corrected. Row by row, each score would wait for the update before it, which is twice as slow
// at best and no more accurate.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

constexpr std::size_t perceptron_block = 8;
// Scores closer than this count as equal, so that rounding decides nothing.
constexpr double perceptron_margin = 1e-9;

// Rows sit in seats, and seats in blocks. Slots that pad the last block are given no weight.
struct InputBlocks {
  std::size_t inputs;
  std::size_t dense_inputs;
  std::size_t outputs;
  const double* dense;              // blocks x dense inputs x seats
  const std::size_t* sparse_start;  // per seat; null if all inputs are dense
  const std::uint32_t* sparse_input;
  const double* sparse_value;
  const double* classes;  // per seat
};

struct PerceptronState {
  const double* weights;  // per seat
  double* vectors;        // outputs x inputs
  double* late;  // the sum of the updates, each times the number of blocks before it in the pass
  std::uint8_t* marks;  // scratch, per output: zeros, left as found
};

struct PerceptronKernels {
  // Applies the perceptron's rule to the listed blocks. `seen` blocks of the pass came before them.
  void (*learn)(const InputBlocks&, const std::uint32_t* blocks, std::size_t count, double seen,
                const PerceptronState&);
  // Scores some blocks by one vector, into their seats of `scores`, and widens `range` (least,
  // largest) to hold those.
  void (*score)(const InputBlocks&, std::size_t begin, std::size_t end, const double* vector,
                double* scores, double* range);
  // The weight of the rows in some blocks whose first largest score is not their class's.
  double (*error)(const InputBlocks&, std::size_t begin, std::size_t end, const double* vectors,
                  const double* weights);
  // cells[i] = 2 * floor((scores[i] - least) * scale) + classes[i]
  void (*locate)(const double* scores, const double* classes, std::size_t count, double least,
                 double scale, std::int32_t* cells);
};

}  // namespace adaboost

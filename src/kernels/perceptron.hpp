// The perceptron's passes over the rows.
//
// A row's score depends on the update for the row before it, so the plain loop waits on one long
// chain of operations. Here a block's rows are all scored by the same vector, and an update then
// corrects the later scores by the rows' inner products. The mistakes are those of the plain loop.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

constexpr std::size_t perceptron_block = 8;
constexpr std::size_t perceptron_pairs = perceptron_block * (perceptron_block - 1) / 2;
// Scores closer than this count as equal, so that rounding decides nothing.
constexpr double perceptron_margin = 1e-9;

// Rows sit in slots, and slots in blocks. Slots that pad the last block are given no weight.
struct InputBlocks {
  std::size_t inputs;
  std::size_t dense_inputs;
  std::size_t outputs;
  const double* dense;              // blocks x dense inputs x slots
  const std::size_t* sparse_start;  // per slot; null if all inputs are dense
  const std::uint32_t* sparse_input;
  const double* sparse_value;
  // Per block, the inner product of each slot with each later one. With one output, it is negated
  // where their classes differ.
  const double* products;
  const std::int32_t* classes;
};

struct PerceptronState {
  const double* weights;  // per slot
  double* vectors;        // outputs x inputs
  // The sum of the updates, each times the number of rows before it in the pass. With one output,
  // the dense inputs' part is kept per slot of a block instead, in `late_by_slot`.
  double* late;
  double* late_by_slot;
  double* scores;  // scratch: outputs x slots of a block
};

struct PerceptronKernels {
  // Fills in InputBlocks::products for some blocks. `zeros`, one per input, are left as found.
  void (*multiply_rows)(const InputBlocks&, std::size_t begin, std::size_t end, double* zeros,
                        double* products);
  // Applies the perceptron's rule to the listed blocks. `seen` rows of the pass came before them.
  void (*learn)(const InputBlocks&, const std::uint32_t* blocks, std::size_t count, double seen,
                const PerceptronState&);
  // Scores some blocks by one vector, into their slots of `scores`, and widens `range` (least,
  // largest) to hold those.
  void (*score)(const InputBlocks&, std::size_t begin, std::size_t end, const double* vector,
                double* scores, double* range);
  // The weight of the rows in some blocks whose first largest score is not their class's.
  double (*error)(const InputBlocks&, std::size_t begin, std::size_t end, const double* vectors,
                  const double* weights);
  // cells[i] = 2 * floor((scores[i] - least) * scale) + classes[i]
  void (*locate)(const double* scores, const std::int32_t* classes, std::size_t count, double least,
                 double scale, std::int32_t* cells);
};

}  // namespace adaboost

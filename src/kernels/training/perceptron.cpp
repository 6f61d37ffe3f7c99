#include "kernels/training/perceptron.hpp"

#include "kernels/common/double8.hpp"
#include "platform/dispatch.hpp"
#include "platform/prefetch.hpp"

namespace adaboost {
namespace {

constexpr std::size_t width = perceptron_block;

inline const double* dense_of(const InputBlocks& data, std::size_t block) {
  return data.dense + block * data.dense_inputs * width;
}

template <class Action>
inline void for_sparse(const InputBlocks& data, std::size_t seat, Action action) {
  if (!data.sparse_start) return;
  for (std::size_t at = data.sparse_start[seat]; at < data.sparse_start[seat + 1]; ++at) {
    action(data.sparse_input[at], data.sparse_value[at]);
  }
}

Double8 sparse_scores(const InputBlocks& data, std::size_t block, const double* vector) {
  double scores[width];
  for (std::size_t seat = 0; seat < width; ++seat) {
    double sum = 0;
    for_sparse(data, block * width + seat,
               [&](std::uint32_t input, double value) { sum += vector[input] * value; });
    scores[seat] = sum;
  }
  return Double8::load(scores);
}

inline Double8 block_scores(const InputBlocks& data, std::size_t block, const double* vector) {
  const double* x = dense_of(data, block);
  const auto term = [&](std::size_t at) { return vector[at] * Double8::load(x + at * width); };
  Double8 scores = term(0);
  std::size_t input = 1;
  for (; input + 1 < data.dense_inputs; input += 2)
    scores = scores + (term(input) + term(input + 1));
  if (input < data.dense_inputs) scores = scores + term(input);
  return data.sparse_start ? scores + sparse_scores(data, block, vector) : scores;
}

inline Double8 classes_of(const InputBlocks& data, std::size_t block) {
  return Double8::load(data.classes + block * width);
}

// Per seat, the first of the outputs whose score is largest.
inline Double8 top_outputs(const InputBlocks& data, std::size_t block, const double* vectors) {
  Double8 largest = block_scores(data, block, vectors), top{};
  for (std::size_t output = 1; output < data.outputs; ++output) {
    const Double8 scores = block_scores(data, block, vectors + output * data.inputs);
    top = if_above(scores, largest, Double8::all(static_cast<int>(output)), top);
    largest = if_above(scores, largest, scores, largest);
  }
  return top;
}

// Blocks come in a random order, which the processor cannot foresee.
inline void prefetch_block(const InputBlocks& data, std::size_t block, const double* weights) {
  const std::size_t inputs = data.dense_inputs < 32 ? data.dense_inputs : 32;
  for (std::size_t input = 0; input < inputs; ++input)
    prefetch(dense_of(data, block) + input * width);
  prefetch(weights + block * width);
  prefetch(data.classes + block * width);
}

// Adds each row of a block, times its step, to one output's vector.
inline void update(const InputBlocks& data, std::size_t block, const Double8& steps,
                   std::size_t output, double seen, const PerceptronState& state) {
  double* const vector = state.vectors + output * data.inputs;
  double* const late = state.late + output * data.inputs;
  const auto add = [&](std::size_t input, double change) {
    vector[input] += change;
    late[input] += seen * change;
  };
  const double* x = dense_of(data, block);
  const auto moves = [&](std::size_t input) { return steps * Double8::load(x + input * width); };
  std::size_t input = 0;
  for (; Double8::parts == 1 && input + 8 <= data.dense_inputs; input += 8) {
    const Double8 changes = sum_each([&](std::size_t i) { return moves(input + i); });
    (Double8::load(vector + input) + changes).store(vector + input);
    (Double8::load(late + input) + seen * changes).store(late + input);
  }
  for (const std::size_t end = data.dense_inputs; input < end; ++input)
    add(input, moves(input).sum());
  if (!data.sparse_start) return;
  double step[width];
  steps.store(step);
  for (std::size_t seat = 0; seat < width; ++seat) {
    if (step[seat] == 0) continue;
    for_sparse(data, block * width + seat,
               [&](std::uint32_t input, double value) { add(input, step[seat] * value); });
  }
}

// Moves towards each row that is not clearly right. Mistakes cannot be predicted: no branches.
inline void learn_two(const InputBlocks& data, std::size_t block, double seen,
                      const PerceptronState& state) {
  const Double8 signs = 2 * classes_of(data, block) - Double8::all(1);
  const Double8 margins = signs * block_scores(data, block, state.vectors);
  const Double8 steps = signs * Double8::load(state.weights + block * width);
  update(data, block, if_above(margins, Double8::all(perceptron_margin), Double8{}, steps), 0, seen,
         state);
}

// Moves a row's own class towards it, and the winning class away.
inline void learn_many(const InputBlocks& data, std::size_t block, double seen,
                       const PerceptronState& state) {
  const Double8 own = classes_of(data, block), top = top_outputs(data, block, state.vectors);
  const Double8 weights = Double8::load(state.weights + block * width);
  double classes[2][width];
  own.store(classes[0]);
  top.store(classes[1]);
  int involved[2 * width];
  std::size_t count = 0;
  for (std::size_t seat = 0; seat < width; ++seat) {
    for (const double* side : classes) {
      const int output = involved[count] = static_cast<int>(side[seat]);
      const bool first = (classes[0][seat] != classes[1][seat]) & !state.marks[output];
      state.marks[output] |= first;
      count += first;
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    const Double8 output = Double8::all(involved[index]);
    const Double8 steps = where_equal(own, output, weights) - where_equal(top, output, weights);
    update(data, block, steps, involved[index], seen, state);
    state.marks[involved[index]] = 0;
  }
}

#ifdef __GNUC__
[[gnu::flatten]]
#endif
void learn(const InputBlocks& data, const std::uint32_t* blocks, std::size_t count, double seen,
           const PerceptronState& state) {
  for (std::size_t index = 0; index < count; ++index, ++seen) {
    if (index + 4 < count) prefetch_block(data, blocks[index + 4], state.weights);
    if (data.outputs == 1) {
      learn_two(data, blocks[index], seen, state);
    } else {
      learn_many(data, blocks[index], seen, state);
    }
  }
}

void score(const InputBlocks& data, std::size_t begin, std::size_t end, const double* vector,
           double* scores, double* range) {
  Double8 least = Double8::all(range[0]), largest = Double8::all(range[1]);
  for (std::size_t block = begin; block < end; ++block) {
    const Double8 found = block_scores(data, block, vector);
    found.store(scores + block * width);
    least = if_above(least, found, found, least);
    largest = if_above(found, largest, found, largest);
  }
  for (std::size_t seat = 0; seat < width; ++seat) {
    range[0] = least[seat] < range[0] ? least[seat] : range[0];
    range[1] = largest[seat] > range[1] ? largest[seat] : range[1];
  }
}

double error(const InputBlocks& data, std::size_t begin, std::size_t end, const double* vectors,
             const double* weights) {
  Double8 total{};
  for (std::size_t block = begin; block < end; ++block) {
    const Double8 top = top_outputs(data, block, vectors),
                  all = Double8::load(weights + block * width);
    total = total + (all - where_equal(top, classes_of(data, block), all));
  }
  return total.sum();
}

void locate(const double* scores, const double* classes, std::size_t count, double least,
            double scale, std::int32_t* cells) {
  for (std::size_t seat = 0; seat < count; ++seat) {
    cells[seat] = 2 * static_cast<std::int32_t>((scores[seat] - least) * scale) +
                  static_cast<std::int32_t>(classes[seat]);
  }
}

}  // namespace

template <>
const PerceptronKernels& compiled<PerceptronKernels, Isa::ADABOOST_ISA>() {
  static constexpr PerceptronKernels table{learn, score, error, locate};
  return table;
}

}  // namespace adaboost

#include "kernels/perceptron.hpp"

#include "platform/dispatch.hpp"

namespace adaboost {
namespace {

constexpr std::size_t width = perceptron_block;

// A number per slot of a block.
struct Slots {
  double at[width];
};

inline const double* dense_of(const InputBlocks& data, std::size_t block) {
  return data.dense + block * data.dense_inputs * width;
}

template <class Action>
inline void for_sparse(const InputBlocks& data, std::size_t slot, Action action) {
  if (!data.sparse_start) return;
  for (std::size_t at = data.sparse_start[slot]; at < data.sparse_start[slot + 1]; ++at) {
    action(data.sparse_input[at], data.sparse_value[at]);
  }
}

inline Slots block_scores(const InputBlocks& data, std::size_t block, const double* vector) {
  const double* x = dense_of(data, block);
  Slots scores{};
  for (std::size_t input = 0; input < data.dense_inputs; ++input, x += width) {
    for (std::size_t slot = 0; slot < width; ++slot) scores.at[slot] += vector[input] * x[slot];
  }
  if (data.sparse_start) {
    Slots sparse{};
    for (std::size_t slot = 0; slot < width; ++slot) {
      double sum = 0;
      for_sparse(data, block * width + slot,
                 [&](std::uint32_t input, double value) { sum += vector[input] * value; });
      sparse.at[slot] = sum;
    }
    for (std::size_t slot = 0; slot < width; ++slot) scores.at[slot] += sparse.at[slot];
  }
  return scores;
}

// Adds `factor` times a row to a vector.
inline void add_row(const InputBlocks& data, std::size_t slot, double factor, double* vector) {
  const double* x = dense_of(data, slot / width) + slot % width;
  for (std::size_t input = 0; input < data.dense_inputs; ++input) {
    vector[input] += factor * x[input * width];
  }
  for_sparse(data, slot,
             [&](std::uint32_t input, double value) { vector[input] += factor * value; });
}

void multiply_rows(const InputBlocks& data, std::size_t begin, std::size_t end, double* zeros,
                   double* products) {
  products += begin * perceptron_pairs;
  for (std::size_t block = begin; block < end; ++block) {
    const std::int32_t* classes = data.classes + block * width;
    for (std::size_t slot = 0; slot + 1 < width; ++slot) {
      add_row(data, block * width + slot, 1, zeros);
      const Slots inner = block_scores(data, block, zeros);
      add_row(data, block * width + slot, -1, zeros);
      for (std::size_t later = slot + 1; later < width; ++later) {
        const bool opposed = data.outputs == 1 && classes[slot] != classes[later];
        *products++ = inner.at[later] * (opposed ? -1 : 1);
      }
    }
  }
}

inline void prefetch([[maybe_unused]] const double* first, [[maybe_unused]] std::size_t count) {
#ifdef __GNUC__
  for (std::size_t at = 0; at < count; at += 8) __builtin_prefetch(first + at);
#endif
}

// Blocks come in a random order, which the processor cannot foresee.
inline void prefetch_block(const InputBlocks& data, std::size_t block, const double* weights) {
  prefetch(dense_of(data, block), (data.dense_inputs < 32 ? data.dense_inputs : 32) * width);
  prefetch(data.products + block * perceptron_pairs, perceptron_pairs + 7);
  prefetch(weights + block * width, 1);
}

// Written as a recursion so that every index is a constant and the margins stay in registers.
template <std::size_t slot = 0>
inline void find_mistakes(Slots& margins, const double* weights, const double* products,
                          Slots& steps) {
  const double weight = weights[slot];
  const double step = margins.at[slot] <= perceptron_margin ? weight : 0.0;
  steps.at[slot] = step;
  if constexpr (slot + 1 < width) {
    for (std::size_t later = slot + 1; later < width; ++later) {
      margins.at[later] += step * *products++;
    }
    find_mistakes<slot + 1>(margins, weights, products, steps);
  }
}

inline void learn_two(const InputBlocks& data, std::size_t block, double seen,
                      const PerceptronState& state) {
  Slots margins = block_scores(data, block, state.vectors), signs, steps, late;
  for (std::size_t slot = 0; slot < width; ++slot) {
    signs.at[slot] = 2 * data.classes[block * width + slot] - 1;
    margins.at[slot] *= signs.at[slot];
  }
  find_mistakes(margins, state.weights + block * width, data.products + block * perceptron_pairs,
                steps);
  for (std::size_t slot = 0; slot < width; ++slot) {
    steps.at[slot] *= signs.at[slot];
    late.at[slot] = steps.at[slot] * (seen + static_cast<double>(slot));
  }
  const double* x = dense_of(data, block);
  for (std::size_t input = 0; input < data.dense_inputs; ++input, x += width) {
    double u[width];
    for (std::size_t slot = 0; slot < width; ++slot) u[slot] = steps.at[slot] * x[slot];
    state.vectors[input] += ((u[0] + u[4]) + (u[2] + u[6])) + ((u[1] + u[5]) + (u[3] + u[7]));
    for (std::size_t slot = 0; slot < width; ++slot) {
      state.late_by_slot[input * width + slot] += late.at[slot] * x[slot];
    }
  }
  for (std::size_t slot = 0; data.sparse_start && slot < width; ++slot) {
    if (steps.at[slot] == 0) continue;
    for_sparse(data, block * width + slot, [&](std::uint32_t input, double value) {
      state.vectors[input] += steps.at[slot] * value;
      state.late[input] += late.at[slot] * value;
    });
  }
}

inline void learn_many(const InputBlocks& data, std::size_t block, double seen,
                       const PerceptronState& state) {
  for (std::size_t output = 0; output < data.outputs; ++output) {
    const Slots scores = block_scores(data, block, state.vectors + output * data.inputs);
    for (std::size_t slot = 0; slot < width; ++slot) {
      state.scores[output * width + slot] = scores.at[slot];
    }
  }
  const double* products = data.products + block * perceptron_pairs;
  for (std::size_t slot = 0; slot < width; products += width - ++slot) {
    const std::size_t row = block * width + slot, own = data.classes[row];
    std::size_t top = 0;
    double largest = state.scores[slot];
    for (std::size_t output = 1; output < data.outputs; ++output) {
      const double score = state.scores[output * width + slot];
      top = score > largest ? output : top;
      largest = score > largest ? score : largest;
    }
    if (top == own || state.weights[row] == 0) continue;
    const auto update = [&](std::size_t output, double step) {
      add_row(data, row, step, state.vectors + output * data.inputs);
      add_row(data, row, step * (seen + static_cast<double>(slot)),
              state.late + output * data.inputs);
      for (std::size_t later = slot + 1; later < width; ++later) {
        state.scores[output * width + later] += step * products[later - slot - 1];
      }
    };
    update(own, state.weights[row]);
    update(top, -state.weights[row]);
  }
}

void learn(const InputBlocks& data, const std::uint32_t* blocks, std::size_t count, double seen,
           const PerceptronState& state) {
  for (std::size_t index = 0; index < count; ++index, seen += width) {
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
  Slots least, largest;
  for (std::size_t slot = 0; slot < width; ++slot) {
    least.at[slot] = range[0];
    largest.at[slot] = range[1];
  }
  for (std::size_t block = begin; block < end; ++block) {
    const Slots found = block_scores(data, block, vector);
    for (std::size_t slot = 0; slot < width; ++slot) {
      const double value = scores[block * width + slot] = found.at[slot];
      least.at[slot] = value < least.at[slot] ? value : least.at[slot];
      largest.at[slot] = value > largest.at[slot] ? value : largest.at[slot];
    }
  }
  for (std::size_t slot = 0; slot < width; ++slot) {
    range[0] = least.at[slot] < range[0] ? least.at[slot] : range[0];
    range[1] = largest.at[slot] > range[1] ? largest.at[slot] : range[1];
  }
}

double error(const InputBlocks& data, std::size_t begin, std::size_t end, const double* vectors,
             const double* weights) {
  double total = 0;
  for (std::size_t block = begin; block < end; ++block) {
    Slots largest = block_scores(data, block, vectors), top{};
    for (std::size_t output = 1; output < data.outputs; ++output) {
      const Slots scores = block_scores(data, block, vectors + output * data.inputs);
      for (std::size_t slot = 0; slot < width; ++slot) {
        const bool larger = scores.at[slot] > largest.at[slot];
        top.at[slot] = larger ? static_cast<double>(output) : top.at[slot];
        largest.at[slot] = larger ? scores.at[slot] : largest.at[slot];
      }
    }
    for (std::size_t slot = 0, row = block * width; slot < width; ++slot, ++row) {
      total += weights[row] * (top.at[slot] != data.classes[row]);
    }
  }
  return total;
}

void locate(const double* scores, const std::int32_t* classes, std::size_t count, double least,
            double scale, std::int32_t* cells) {
  for (std::size_t slot = 0; slot < count; ++slot) {
    cells[slot] = 2 * static_cast<std::int32_t>((scores[slot] - least) * scale) + classes[slot];
  }
}

}  // namespace

template <>
const PerceptronKernels& compiled<PerceptronKernels, Isa::ADABOOST_ISA>() {
  static constexpr PerceptronKernels table{multiply_rows, learn, score, error, locate};
  return table;
}

}  // namespace adaboost

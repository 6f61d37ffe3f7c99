#include "kernels/training/term_steps.hpp"

#include <cmath>

#include "kernels/training/bag_lanes.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

using std::size_t;

// Keeps a divisor above 0 where no stump gains anything.
constexpr double tiny = 1e-300;
// A gain below this share of the uncut one, or a jump below this share of a stump's, is an error of
// rounding.
constexpr double rounding = 1e-9;

// Each cell takes half of its own Newton step. The gain is divided by the root of the degrees of
// freedom, or a feature of many categories would always seem the best.
Double8 step_unordered(const TermCells& cells) {
  const Double8 l2 = Double8::load(cells.unordered_l2);
  Double8 gain = Double8::all(0);
  for (size_t cell = 0; cell < cells.unordered; ++cell) {
    const Double8 gradient = bags_at(cells.gradients, cell);
    const Double8 step = gradient / (bags_at(cells.hessians, cell) + l2);
    gain = gain + step * gradient;
    set_bags(cells.step, cell, 0.5 * step);
  }
  return gain / Double8::all(cells.unordered > 2 ? std::sqrt(cells.unordered - 1.0) : 1.0);
}

// In a monotone term, a stump in the wrong direction may only take back the jump at its cut.
template <bool is_monotone>
Double8 step_ordered(const TermCells& cells) {
  const size_t first = cells.unordered, last = cells.height - 1;
  const Double8 zero = Double8::all(0), l2 = Double8::load(cells.l2);
  double *weights = cells.scratch, *rises = weights + cells.height * bag_count;
  double* highs = rises + cells.height * bag_count;
  const auto jump_after = [&](size_t cut) {
    return greater(cells.down * (bags_at(cells.values, cut + 1) - bags_at(cells.values, cut)),
                   zero);
  };
  Double8 gradient = zero, hessian = zero;
  for (size_t cell = first; cell <= last; ++cell) {
    gradient = gradient + bags_at(cells.gradients, cell);
    hessian = hessian + bags_at(cells.hessians, cell);
  }
  const Double8 uncut = (1 + rounding) * gradient * gradient / (hessian + l2);
  Double8 low_gradient = zero, low_hessian = zero, best = zero, total = Double8::all(tiny);
  for (size_t cut = first; cut < last; ++cut) {
    low_gradient = low_gradient + bags_at(cells.gradients, cut);
    low_hessian = low_hessian + bags_at(cells.hessians, cut);
    const Double8 high_gradient = gradient - low_gradient;
    const Double8 low = low_gradient / (low_hessian + l2);
    const Double8 high = high_gradient / (hessian - low_hessian + l2);
    Double8 gain = greater(low * low_gradient + high * high_gradient - uncut, zero);
    if (is_monotone) {
      gain = if_above(jump_after(cut), rounding * cells.down * (low - high), gain, zero);
    }
    best = greater(best, gain);
    total = total + gain * gain;
    set_bags(weights, cut, gain * gain);
    set_bags(rises, cut, high - low);
    set_bags(highs, cut, high);
  }
  const Double8 scale = Double8::all(1) / total;
  Double8 level = zero, fall = zero;
  set_bags(cells.step, last, zero);
  for (size_t cut = last; cut-- > first;) {
    Double8 weight = bags_at(weights, cut) * scale;
    const Double8 rise = bags_at(rises, cut);
    if (is_monotone) {
      const Double8 against = -cells.down * cells.rate * rise, jump = jump_after(cut);
      weight = if_above(weight * against, jump, jump / against, weight);
    }
    level = level + weight * bags_at(highs, cut);
    fall = fall - weight * rise;
    set_bags(cells.step, cut, fall);
  }
  for (size_t cell = first; cell <= last; ++cell) add_bags(cells.step, cell, level);
  return best;
}

void single(const TermCells& cells) {
  Double8 gain = step_unordered(cells);
  if (cells.height > cells.unordered) {
    gain = gain + (cells.down ? step_ordered<true>(cells) : step_ordered<false>(cells));
  }
  add_bags(cells.gain, 0, gain);
}

// Each cell of `sums` becomes the sum of the `values` at or before it in both directions.
void accumulate(const double* values, size_t height, size_t width, double* sums) {
  for (size_t row = 0; row < height; ++row) {
    Double8 sum = Double8::all(0);
    for (size_t cell = row * width; cell < (row + 1) * width; ++cell) {
      sum = sum + bags_at(values, cell);
      set_bags(sums, cell, row ? sum + bags_at(sums, cell - width) : sum);
    }
  }
}

// The four parts of a pair's cut: top left, top right, bottom left and bottom right.
struct Quadrants {
  Quadrants(const double* sums, size_t row, size_t column, size_t height, size_t width) {
    const size_t bottom = (height - 1) * width;
    part[0] = bags_at(sums, row * width + column);
    part[1] = bags_at(sums, row * width + width - 1) - part[0];
    part[2] = bags_at(sums, bottom + column) - part[0];
    part[3] = bags_at(sums, bottom + width - 1) - part[0] - part[1] - part[2];
  }
  Double8 part[4];
};

// In a monotone pair, a quadrant may rise only if it is on the high side of every constrained
// feature, and fall only if it is on the low side. Any sum of such steps is monotone.
template <bool is_monotone>
void step_pair(const TermCells& cells) {
  const size_t height = cells.height, width = cells.width, size = height * width;
  double *gradients = cells.scratch, *hessians = gradients + size * bag_count, *step = cells.step;
  accumulate(cells.gradients, height, width, gradients);
  accumulate(cells.hessians, height, width, hessians);
  double least[4], most[4];
  for (int part = 0; part < 4; ++part) {
    const int down = part & 2 ? cells.down : -cells.down;
    const int across = part & 1 ? cells.across : -cells.across;
    least[part] = down > 0 || across > 0 ? 0 : -HUGE_VAL;
    most[part] = down < 0 || across < 0 ? 0 : HUGE_VAL;
  }

  // First `step` holds differences: each cell has what it adds to all cells at or before it.
  const Double8 zero = Double8::all(0), l2 = Double8::load(cells.l2);
  const size_t bottom = size - width;
  for (size_t column = 0; column < width; ++column) set_bags(step, bottom + column, zero);
  Double8 best = zero, total = Double8::all(tiny), corner = zero;
  for (size_t row = 0; row + 1 < height; ++row) {
    Double8 edge = zero;
    for (size_t column = 0; column + 1 < width; ++column) {
      const Quadrants gradient(gradients, row, column, height, width);
      const Quadrants hessian(hessians, row, column, height, width);
      Double8 value[4], gain = zero;
      for (int part = 0; part < 4; ++part) {
        value[part] = gradient.part[part] / (hessian.part[part] + l2);
        if (is_monotone) value[part] = clamp(value[part], least[part], most[part]);
        gain = gain + value[part] * gradient.part[part];
      }
      const Double8 weight = gain * gain, right = value[1] - value[3], left = value[0] - value[2];
      best = greater(best, gain);
      total = total + weight;
      set_bags(step, row * width + column, weight * (left - right));
      add_bags(step, bottom + column, weight * (value[2] - value[3]));
      edge = edge + weight * right;
      corner = corner + weight * value[3];
    }
    set_bags(step, row * width + width - 1, edge);
  }
  set_bags(step, size - 1, corner);

  const Double8 scale = Double8::all(1) / total;
  for (size_t row = height; row-- > 0;) {
    Double8 sum = zero;
    for (size_t cell = (row + 1) * width; cell-- > row * width;) {
      sum = sum + bags_at(step, cell) * scale;
      set_bags(step, cell, cell < bottom ? sum + bags_at(step, cell + width) : sum);
    }
  }
  add_bags(cells.gain, 0, best);
}

void pair(const TermCells& cells) {
  cells.down || cells.across ? step_pair<true>(cells) : step_pair<false>(cells);
}

void take(size_t cells, const double* step, const double* shares, double limit,
          const double* hessians, double* gradients, double* values, double* update) {
  const Double8 share = Double8::load(shares);
  for (size_t cell = 0; cell < cells; ++cell) {
    const Double8 change = clamp(bags_at(step, cell) * share, -limit, limit);
    add_bags(values, cell, change);
    add_bags(update, cell, change);
    set_bags(gradients, cell, bags_at(gradients, cell) - change * bags_at(hessians, cell));
  }
}

}  // namespace

template <>
const TermStepKernels& compiled<TermStepKernels, Isa::ADABOOST_ISA>() {
  static constexpr TermStepKernels table{single, pair, take};
  return table;
}

}  // namespace adaboost

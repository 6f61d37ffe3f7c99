#include "kernels/loss.hpp"

#include "kernels/elementary.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Sums keep this many partial results on every instruction set, so they round alike.
constexpr std::size_t lanes = softmax_rows;

double fold(double* partial) {
  for (std::size_t half = lanes / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) partial[lane] += partial[lane + half];
  }
  return partial[0];
}

// Pads the terms with zeros to a whole number of lanes.
double sum(double* terms, std::size_t count) {
  for (; count % lanes != 0; ++count) terms[count] = 0;
  double partial[lanes] = {};
  for (; count > 0; count -= lanes, terms += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) partial[lane] += terms[lane];
  }
  return fold(partial);
}

LossSums logistic(const double* scores, const double* targets, const double* weights,
                  std::size_t rows, double scale, bool with_loss) {
  double odds[logistic_rows], first[logistic_rows], second[logistic_rows];
  for (std::size_t row = 0; row < rows; ++row) odds[row] = exp_of(-scale * fabs(scores[row]));
  // In terms of the answer that the score is against, whose odds are at most 1.
  for (std::size_t row = 0; row < rows; ++row) {
    const double size = fabs(scores[row]), likely = 1 / (1 + odds[row]);
    const double against = scores[row] > 0 ? 1 - targets[row] : targets[row];
    const double unlikely = odds[row] * likely;
    first[row] = weights[row] * size * (against - unlikely);
    second[row] = weights[row] * size * size * (likely * unlikely);
  }
  LossSums sums{0, sum(first, rows), sum(second, rows)};
  if (!with_loss) return sums;
  for (std::size_t row = 0; row < rows; ++row) {
    const double against = scores[row] > 0 ? 1 - targets[row] : targets[row];
    first[row] = weights[row] * (log_of(1 + odds[row]) + scale * fabs(scores[row]) * against);
  }
  sums.loss = sum(first, rows);
  return sums;
}

LossSums softmax(const double* scores, const std::int32_t* classes, const double* weights,
                 std::size_t rows, std::size_t outputs, const double* shared, double own,
                 double scale, bool with_loss, double* __restrict scratch) {
  double loss[lanes] = {}, slope[lanes] = {}, curvature[lanes] = {};
  for (std::size_t begin = 0; begin < rows; begin += lanes) {
    double weight[lanes], top[lanes], wanted[lanes];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const bool real = begin + lane < rows;
      const std::size_t row = real ? begin + lane : begin;
      const double* score = scores + row * outputs;
      for (std::size_t k = 0; k < outputs; ++k) scratch[k * lanes + lane] = score[k];
      weight[lane] = real ? weights[row] : 0;
      top[lane] = wanted[lane] = score[classes[row]];
    }
    for (std::size_t k = 0; k < outputs; ++k) {
      const double* score = scratch + k * lanes;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        top[lane] = score[lane] > top[lane] ? score[lane] : top[lane];
      }
    }
    // Moments of the gap below the top score: under the model, and `wanted` under the target.
    double total[lanes] = {}, first[lanes] = {}, second[lanes] = {};
    for (std::size_t lane = 0; lane < lanes; ++lane)
      wanted[lane] = own * (wanted[lane] - top[lane]);
    for (std::size_t k = 0; k < outputs; ++k) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double gap = scratch[k * lanes + lane] - top[lane], odds = exp_of(scale * gap);
        total[lane] += odds;
        first[lane] += odds * gap;
        second[lane] += odds * gap * gap;
        wanted[lane] += shared[k] * gap;
      }
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const double mean = first[lane] / total[lane];
      slope[lane] += weight[lane] * (mean - wanted[lane]);
      curvature[lane] += weight[lane] * (second[lane] / total[lane] - mean * mean);
    }
    if (!with_loss) continue;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      loss[lane] += weight[lane] * (log_of(total[lane]) - scale * wanted[lane]);
    }
  }
  return {fold(loss), fold(slope), fold(curvature)};
}

}  // namespace

template <>
const LossKernels& compiled<LossKernels, Isa::ADABOOST_ISA>() {
  static constexpr LossKernels table{logistic, softmax};
  return table;
}

}  // namespace adaboost

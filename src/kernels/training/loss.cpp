#include "kernels/training/loss.hpp"

#include "kernels/common/elementary.hpp"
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

struct Fraction {
  double top, bottom;
};

// exp(x) for x <= 0, within 1e-15 or 1e-300, by a Pade approximant. That takes half the operations
// of exp_of, and the logistic function needs a division anyway.
inline Fraction odds_of(double x) {
  x = x < -690.0 ? -690.0 : x;
  const double biased = x * 0x1.71547652b82fep0 + (rounder + 1023), k = biased - (rounder + 1023);
  const double r = x - k * (log_two_high + log_two_low), r2 = r * r;
  const double even = 30240 + r2 * (3360 + r2 * 30), odd = r * (15120 + r2 * (420 + r2));
  return {(even + odd) * from_bits(bits_of(biased) << 52), even - odd};
}

// Of values from 1/2 to 1, which it overwrites. Where weights are equal, a product stands in for
// most of the logarithms.
double weighted_logs(double* values, const double* weights, std::size_t count) {
  std::uint64_t differences = 0;
  for (std::size_t at = 0; at < count; ++at) {
    differences |= bits_of(weights[at]) ^ bits_of(weights[0]);
  }
  for (; differences == 0 && count % 2 == 0 && count > lanes; count /= 2) {
    for (std::size_t at = 0; at < count / 2; ++at) values[at] *= values[at + count / 2];
  }
  for (std::size_t at = 0; at < count; ++at) values[at] = weights[at] * log_of(values[at]);
  return sum(values, count);
}

LossSums logistic(const double* scores, const double* targets, const double* weights,
                  std::size_t rows, double scale, bool with_loss) {
  double likely[logistic_rows], unlikely[logistic_rows];
  for (std::size_t row = 0; row < rows; ++row) {
    const Fraction odds = odds_of(-scale * fabs(scores[row]));
    const double share = 1 / (odds.top + odds.bottom);
    likely[row] = odds.bottom * share;
    unlikely[row] = odds.top * share;
  }
  // In terms of the class that the score is against, whose odds are at most 1.
  double wanted[logistic_rows], first[logistic_rows], second[logistic_rows];
  for (std::size_t row = 0; row < rows; ++row) {
    const double size = fabs(scores[row]), weighted = weights[row] * size;
    const double against = scores[row] > 0 ? 1 - targets[row] : targets[row];
    wanted[row] = weighted * against;
    first[row] = weighted * (against - unlikely[row]);
    second[row] = weighted * size * (likely[row] * unlikely[row]);
  }
  return {with_loss ? scale * sum(wanted, rows) - weighted_logs(likely, weights, rows) : 0,
          sum(first, rows), sum(second, rows)};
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
        const double gap = scratch[k * lanes + lane] - top[lane];
        const Fraction fraction = odds_of(scale * gap);
        const double odds = fraction.top / fraction.bottom;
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

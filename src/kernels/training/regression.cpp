#include "kernels/training/regression.hpp"

#include "kernels/common/compare.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/training/logit.hpp"
#include "kernels/training/quantise.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

using std::int64_t;
using std::size_t;

// The exponential of this leaves room for a sum over all rows.
constexpr double largest_exponent = 680;

// Sizes are in the order of their bits, and the maximum of integers vectorises.
template <class Change>
Sizes move(double* states, const Row* leaves, const double* table, size_t count, Change change) {
  int64_t largest = 0, exponents = 0, nonzero = 0;
  INDEPENDENT
  for (size_t i = 0; i < count; ++i) {
    const double state = states[i] = change(states[i], table[leaves[i]]);
    const auto size = static_cast<int64_t>(bits_of(state) << 1 >> 1);
    largest = size > largest ? size : largest;
    exponents += size >> 52;
    nonzero += (size >> 52) != 0;
  }
  return {from_bits(largest), exponents, nonzero};
}

Sizes subtract(double* states, const Row* leaves, const double* table, size_t count) {
  return move(states, leaves, table, count, [](double state, double step) { return state - step; });
}

Sizes multiply(double* states, const Row* leaves, const double* table, size_t count) {
  return move(states, leaves, table, count, [](double state, double factor) {
    return lesser(greater(state * factor, least_odds), 1 / least_odds);
  });
}

struct Derivatives {
  double hessian, gradient;
};

template <class OfRow>
void derive(const RegressionRows& rows, OfRow of_row) {
  const auto [count, weights, states, targets, factor, values, unit, totals] = rows;
  int64_t hessians = 0, gradients = 0, sizes = 0;
  INDEPENDENT
  for (size_t i = 0; i < count; ++i) {
    const Derivatives own = of_row(states[i], targets, i);
    const double hessian = weights[i] * greater(own.hessian, least_variance);
    const double gradient = weights[i] * (factor * own.gradient);
    values[2 * i] = hessian;
    values[2 * i + 1] = gradient;
    hessians += quantise(hessian, unit);
    gradients += quantise(gradient, unit);
    sizes += size_of(quantise(gradient, unit));
  }
  totals[0] += hessians;
  totals[1] += gradients;
  totals[2] += sizes;
}

void of_residuals(const RegressionRows& rows) {
  derive(rows, [](double residual, const double*, size_t) { return Derivatives{1, residual}; });
}

void of_poisson_means(const RegressionRows& rows) {
  derive(rows, [](double mean, const double* targets, size_t i) {
    return Derivatives{mean, targets[i] - mean};
  });
}

void of_gamma_ratios(const RegressionRows& rows) {
  derive(rows, [](double ratio, const double*, size_t) { return Derivatives{ratio, ratio - 1}; });
}

double square(double target, double score, double) { return (target - score) * (target - score); }

double distance(double target, double score, double) { return fabs(target - score); }

double pinball(double target, double score, double quantile) {
  return greater(quantile * (target - score), (quantile - 1) * (target - score));
}

double pinball_fall(double target, double score, double quantile) {
  return (quantile - 1) * score + (lesser(target, score) - lesser(target, 0));
}

// A target of 0 has any finite logarithm whose exponential is 0.
double poisson(double log_target, double score, double) {
  const double target = exp_of(log_target);
  return 2 * (target * (log_target - score - 1) + exp_of(lesser(score, largest_exponent)));
}

double gamma(double log_target, double score, double) {
  const double log_ratio = log_target - score;
  return 2 * (exp_of(lesser(log_ratio, largest_exponent)) - log_ratio - 1);
}

// It keeps the same partial sums on every instruction set, so they round alike.
template <double (*loss)(double, double, double)>
double add_losses(const double* targets, const double* scores, const double* weights, size_t count,
                  double quantile) {
  constexpr size_t lanes = 32;
  double partial[lanes] = {}, total = 0;
  for (size_t first = 0; first < count; first += lanes) {
    const size_t used = count - first < lanes ? count - first : lanes;
    for (size_t lane = 0, i = first; lane < used; ++lane, ++i)
      partial[lane] += weights[i] * loss(targets[i], scores[i], quantile);
  }
  for (const double part : partial) total += part;
  return total;
}

}  // namespace

template <>
const RegressionKernels& compiled<RegressionKernels, Isa::ADABOOST_ISA>() {
  static constexpr RegressionKernels table{subtract,
                                           multiply,
                                           of_residuals,
                                           of_poisson_means,
                                           of_gamma_ratios,
                                           add_losses<square>,
                                           add_losses<distance>,
                                           add_losses<pinball>,
                                           add_losses<poisson>,
                                           add_losses<gamma>,
                                           add_losses<pinball_fall>};
  return table;
}

}  // namespace adaboost

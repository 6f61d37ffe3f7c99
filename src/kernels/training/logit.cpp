#include "kernels/training/logit.hpp"

#include "kernels/common/compare.hpp"
#include "kernels/training/quantise.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

using std::int64_t;
using std::size_t;

void step_two(const LogitRows& rows) {
  const auto [count, outputs, own, weights, factors, odds, values, unit, totals] = rows;
  const double sign = own ? 1 : -1;
  int64_t hessians = 0, gradients = 0;
  INDEPENDENT
  for (size_t i = 0; i < count; ++i) {
    const double against = lesser(greater(odds[i] * factors[i], least_odds), 1 / least_odds);
    const double right = 1 / (1 + against), wrong = against * right;
    odds[i] = against;
    hessians += quantise(values[2 * i] = weights[i] * greater(right * wrong, least_variance), unit);
    gradients += quantise(values[2 * i + 1] = sign * weights[i] * wrong, unit);
  }
  totals[0] += hessians;
  totals[1] += gradients;
  totals[2] += size_of(gradients);
}

void step_many(const LogitRows& rows) {
  const auto [count, outputs, own, weights, factors, odds, values, unit, totals] = rows;
  for (size_t i = 0; i < count * outputs; ++i) odds[i] = greater(odds[i] * factors[i], least_odds);
  for (size_t i = 0; i < count; ++i) {
    double *p = odds + i * outputs, *hessians = values + 2 * i * outputs;
    double *gradients = hessians + outputs, total = 0;
    for (size_t k = 0; k < outputs; ++k) total += p[k];
    const double scale = 1 / total, weight = weights[i];
    INDEPENDENT
    for (size_t k = 0; k < outputs; ++k) {
      const double share = p[k] *= scale;
      hessians[k] = weight * greater(share * (1 - share), least_variance);
      gradients[k] = weight * ((k == own ? 1.0 : 0.0) - share);
      const int64_t gradient = quantise(gradients[k], unit);
      totals[k] += quantise(hessians[k], unit);
      totals[outputs + k] += gradient;
      totals[2 * outputs + k] += size_of(gradient);
    }
  }
}

void step(const LogitRows& rows) { rows.outputs == 1 ? step_two(rows) : step_many(rows); }

}  // namespace

template <>
const LogitKernels& compiled<LogitKernels, Isa::ADABOOST_ISA>() {
  static constexpr LogitKernels table{step};
  return table;
}

}  // namespace adaboost

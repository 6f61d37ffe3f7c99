#include "kernels/logit.hpp"

#include "kernels/elementary.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

using std::size_t;

constexpr double least_variance = 1e-15;

// Sets one answer's mix, given p (1 - p) and 1 / p for the probability p that it is right. Returns
// its weight.
inline double set_mix(double given, double variance, double response, double& agreeing,
                      double& opposing) {
  const double weight = given * (variance > least_variance ? variance : least_variance);
  const double room = response < largest_response ? largest_response - response : 0;
  const double against = weight * (room / (2 * largest_response));
  opposing = against;
  agreeing = weight - against;
  return weight;
}

template <int own>
void set_two(const LogitRows& rows) {
  const auto [count, outputs, unused, given, scores, mixes, weights] = rows;
  INDEPENDENT
  for (size_t i = 0; i < count; ++i) {
    const double against = (own ? -2 : 2) * scores[i];
    const double odds = exp_of(against < 100 ? against : 100), right = 1 / (1 + odds);
    weights[i] = set_mix(given[i], odds * right * right, 1 + odds, mixes[2 * i + own],
                         mixes[2 * i + 1 - own]);
  }
}

void set_many(const LogitRows& rows) {
  const auto [count, outputs, own, given, scores, mixes, scratch] = rows;
  for (size_t i = 0; i < count * outputs; i += outputs) {
    double top = scores[i];
    for (size_t k = 1; k < outputs; ++k) top = scores[i + k] > top ? scores[i + k] : top;
    INDEPENDENT
    for (size_t k = 0; k < outputs; ++k) scratch[i + k] = scores[i + k] - top;
  }
  for (size_t i = 0; i < count * outputs; ++i) scratch[i] = exp_of(scratch[i]);
  for (size_t i = 0; i < count; ++i) {
    double *powers = scratch + i * outputs, *mix = mixes + 2 * i * outputs;
    // A class that may be the top one has 1 - p as a sum over the others, to stay accurate near 0.
    double below = 0, tops = 0;
    for (size_t k = 0; k < outputs; ++k) {
      below += powers[k] < 1 ? powers[k] : 0;
      tops += powers[k] < 1 ? 0 : 1;
    }
    const double total = tops + below, scale = 1 / total, own_power = powers[own],
                 weight = given[i];
    const auto rest = [&](double power) { return ((tops - power) + below) * scale; };
    INDEPENDENT
    for (size_t k = 0; k < outputs; ++k) {
      const double right = rest(powers[k]);
      powers[k] = set_mix(weight, right * (powers[k] * scale), 1 / right, mix[k], mix[outputs + k]);
    }
    set_mix(weight, rest(own_power) * (own_power * scale), total / own_power, mix[outputs + own],
            mix[own]);
  }
}

void set_mixes(const LogitRows& rows) {
  if (rows.outputs > 1) return set_many(rows);
  rows.own ? set_two<1>(rows) : set_two<0>(rows);
}

}  // namespace

template <>
const LogitKernels& compiled<LogitKernels, Isa::ADABOOST_ISA>() {
  static constexpr LogitKernels table{set_mixes};
  return table;
}

}  // namespace adaboost

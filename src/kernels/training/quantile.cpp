#include "kernels/training/quantile.hpp"

#include <cmath>

#include "kernels/common/compare.hpp"
#include "kernels/common/double8.hpp"
#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

using std::size_t;

void move_slopes(const SlopeRows& rows) {
  const auto [count, residuals, leaves, votes, shifts, weight, quantile, tolerance, slopes] = rows;
  const double falling = quantile - 1;
  INDEPENDENT
  for (size_t i = 0; i < count; ++i) {
    const double vote = votes[leaves[i]], shift = shifts[leaves[i]], slope = slopes[i];
    const double residual = residuals[i] - weight * vote;
    const double of_sign = residual < 0 ? falling : quantile;
    const double untied = fabs(residual) > tolerance ? of_sign : slope;
    const double tied = lesser(greater(slope + shift, falling), quantile);
    const double gap = shift == shift ? fabs(residuals[i] - vote) : HUGE_VAL;
    slopes[i] = gap <= tolerance ? tied : untied;
  }
}

Range range(const double* values, size_t count) {
  Range result{HUGE_VAL, -HUGE_VAL};
  Double8 low = Double8::all(result.low), high = Double8::all(result.high);
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const Double8 some = Double8::load(values + i);
    low = if_above(low, some, some, low);
    high = if_above(some, high, some, high);
  }
  for (size_t lane = 0; lane < 8; ++lane)
    result = {lesser(result.low, low[lane]), greater(result.high, high[lane])};
  for (; i < count; ++i) result = {lesser(result.low, values[i]), greater(result.high, values[i])};
  return {result.low + 0.0, result.high + 0.0};  // which turns -0 into 0
}

void find_buckets(const double* values, size_t count, Range range, size_t buckets, Code* codes) {
  const double last = buckets - 1.0, per_unit = (last + 0.5) / (range.high / 2 - range.low / 2) / 2;
  for (size_t i = 0; i < count; ++i) {
    // Where the range is too narrow to divide by, the least value parts from all the others.
    const double place = values[i] > range.low ? (values[i] - range.low) * per_unit : 0;
    codes[i] = static_cast<Code>(static_cast<std::int32_t>(lesser(place, last)));
  }
}

}  // namespace

template <>
const QuantileKernels& compiled<QuantileKernels, Isa::ADABOOST_ISA>() {
  static constexpr QuantileKernels table{move_slopes, range, find_buckets};
  return table;
}

}  // namespace adaboost

// What the impurity kernels of all statistics share. For kernels only, so it has no linkage.
#pragma once

#include "kernels/common/compare.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/training/impurity.hpp"

namespace adaboost {
namespace {

using std::int64_t;
using std::ptrdiff_t;
using std::size_t;

// Added to a divisor that may be 0. It is too small to change one that is not.
constexpr double tiny = 1e-140;
constexpr double infinity = HUGE_VAL;
constexpr double bits_per_nat = 0x1.71547652b82fep0;

inline ptrdiff_t padded(size_t count) { return static_cast<ptrdiff_t>((count + 7) / 8 * 8); }

inline double real(int64_t sum) {
#if defined(__AVX2__) && !defined(__AVX512DQ__)
  // AVX2 has no such conversion. Each half is exact, so their sum is rounded once, as a cast is.
  const auto bits = static_cast<std::uint64_t>(sum);
  const double high = from_bits(bits >> 32 ^ 0x4530000080000000) - (0x1p84 + 0x1p63 + 0x1p52);
  return high + from_bits((bits & 0xFFFFFFFF) | 0x4330000000000000);
#else
  return static_cast<double>(sum);
#endif
}

// One channel's weight on each side of the cuts.
struct Channel {
  Channel(const CutSums& sums, size_t k)
      : sums(sums.left + k * sums.pitch), total(sums.totals[k]), unit_value(sums.unit_values[k]) {}
  double left(ptrdiff_t i) const { return real(sums[i]) * unit_value; }
  double right(ptrdiff_t i) const { return real(total - sums[i]) * unit_value; }
  double side(ptrdiff_t i, bool is_right) const {
    return real(is_right ? total - sums[i] : sums[i]) * unit_value;
  }
  double cell(ptrdiff_t i) const { return real(sums[i] - sums[i - 1]) * unit_value; }
  const int64_t* sums;
  int64_t total;
  double unit_value;
};

// In single precision, which is four times as fast.
inline double rough_root(double value) { return std::sqrt(static_cast<float>(value)); }
// More than the relative error of that root. Bounds allow for it.
constexpr double roughness = 2e-7;

// How far the sum of targets can stray from a straight line across the cell before entry i. By
// Cauchy and Schwarz, that is half the root of the cell's weight times its squared error.
inline double greatest_stray(const Channel& weight, const Channel& sum, const Channel& squares,
                             ptrdiff_t i) {
  // The small term covers the rounding of the three sums.
  const double variation = weight.cell(i) * (squares.cell(i) + 1e-13) - sum.cell(i) * sum.cell(i);
  return (0.5 + roughness) * rough_root(greater(variation, 1e-37));
}

}  // namespace
}  // namespace adaboost

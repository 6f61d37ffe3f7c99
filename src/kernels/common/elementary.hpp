// exp and log for the whole core. The C library's versions may give different bits on different
// processors. These use only correctly rounded operations, so they do not, and they have no
// branches, so loops over them vectorise. Both are within two units in the last place, and treat
// zero, subnormals, infinities and NaN as the C library does.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace adaboost {
namespace {

inline std::uint64_t bits_of(double value) {
  std::uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline double from_bits(std::uint64_t bits) {
  double value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// log(2) in two parts. The first is short enough to be multiplied by any exponent without rounding.
constexpr double log_two_high = 0x1.62e42feep-1;
constexpr double log_two_low = 0x1.a39ef35793c76p-33;
// Adding this rounds to a whole number, and leaves that number in the low bits.
constexpr double rounder = 0x1.8p52;

inline double exp_of(double x) {
  x = x < -746.0 ? -746.0 : x;
  x = x > 710.0 ? 710.0 : x;
  const double k = (x * 0x1.71547652b82fep0 + rounder) - rounder;
  const double r = (x - k * log_two_high) - k * log_two_low;
  // Taylor's series, grouped in pairs to shorten the chain of dependent operations.
  const double r2 = r * r, r4 = r2 * r2;
  const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const double high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const double series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  // 2^k in two factors, since it can lie outside the normal range.
  const std::uint64_t biased = bits_of(k + (rounder + 2046)) & 0xFFF, half = biased >> 1;
  return series * from_bits(half << 52) * from_bits((biased - half) << 52);
}

inline double log_of(double x) {
  const bool tiny = x < 0x1p-1022;
  // x = 2^k (1 + f), where 1 + f lies between the square roots of 1/2 and 2.
  constexpr std::uint64_t root_half = 0x3FE6A09E667F3BCD, one = 0x3FF0000000000000;
  const std::uint64_t shifted = bits_of(x * (tiny ? 0x1p54 : 1.0)) + (one - root_half);
  const double k =
      from_bits(bits_of(rounder) | shifted >> 52) - (tiny ? rounder + 1077 : rounder + 1023);
  const double f = from_bits((shifted & 0xFFFFFFFFFFFFF) + root_half) - 1.0;
  // log(1 + f) = 2 atanh(s) = f - s (f - tail).
  const double s = f / (2.0 + f), z = s * s, z2 = z * z, z4 = z2 * z2;
  const double low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
  const double middle = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
  const double tail = z * (low + z4 * (middle + z4 * (2.0 / 19 + z * (2.0 / 21))));
  double result = k * log_two_high + (f - (s * (f - tail) - k * log_two_low));
  result = x < HUGE_VAL ? result : x;
  result = x == 0 ? -HUGE_VAL : result;
  return x < 0 ? static_cast<double>(NAN) : result;
}

}  // namespace
}  // namespace adaboost

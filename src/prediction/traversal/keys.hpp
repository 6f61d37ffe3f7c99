// Values and thresholds as unsigned integers in the same order. A step down a tree then takes half
// as long as with floating-point numbers, whose comparison is slow to reach an address.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace adaboost {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

// No number has the key 0 or this one, so they stand for NaN that goes left and NaN that goes
// right.
template <class T>
constexpr OrderKey<T> last_key = std::numeric_limits<OrderKey<T>>::max();

// Not for NaN.
template <class T>
OrderKey<T> key_of(T value) {
  constexpr int sign_bit = 8 * sizeof(T) - 1;
  const auto bits = std::bit_cast<OrderKey<T>>(value + T{0});  // -0 becomes 0
  return bits ^ ((0 - (bits >> sign_bit)) | OrderKey<T>{1} << sign_bit);
}

}  // namespace adaboost

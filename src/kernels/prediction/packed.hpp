// Reads several small integers with one load. The namespace is unnamed so that kernels may include
// this.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace adaboost {
namespace {

static_assert(std::endian::native == std::endian::little);

// The same value, but the compiler no longer knows where it came from.
template <class T>
inline T opaque(T value) {
#ifdef __GNUC__
  asm("" : "+r"(value));
#endif
  return value;
}

// Eight bytes, the first in the lowest bits.
inline std::uint64_t load_packed(const void* from) {
  std::uint64_t packed;
  std::memcpy(&packed, from, sizeof packed);
  return opaque(packed);  // or the compiler may load each part by itself after all
}

// The integer number `at` of those that were loaded.
template <class Integer>
inline std::size_t unpack(std::uint64_t packed, std::size_t at) {
  return static_cast<Integer>(packed >> 8 * sizeof(Integer) * at);
}

}  // namespace
}  // namespace adaboost

// Reads several small integers with one load. The namespace is unnamed so that kernels may include
// this.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace adaboost {
namespace {

static_assert(std::endian::native == std::endian::little);

// Eight bytes, the first in the lowest bits.
inline std::uint64_t load_packed(const void* from) {
  std::uint64_t packed;
  std::memcpy(&packed, from, sizeof packed);
#ifdef __GNUC__
  asm("" : "+r"(packed));  // or the compiler may load each part by itself after all
#endif
  return packed;
}

// The integer number `at` of those that were loaded.
template <class Integer>
inline std::size_t unpack(std::uint64_t packed, std::size_t at) {
  return static_cast<Integer>(packed >> 8 * sizeof(Integer) * at);
}

}  // namespace
}  // namespace adaboost

// Asks for memory ahead of its use. The namespace is unnamed so that kernels may include this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {
namespace {

enum class Cache { first = 3, second = 2 };

// The place is an address, not a pointer, since it may lie past the end of an array.
template <Cache cache = Cache::first>
inline void prefetch([[maybe_unused]] const void* base, [[maybe_unused]] std::ptrdiff_t bytes = 0) {
#ifdef __GNUC__
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + bytes;
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(cache));
#endif
}

}  // namespace
}  // namespace adaboost

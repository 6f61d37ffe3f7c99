// Reads a categorical value. The namespace is unnamed so that kernels may include this.
#pragma once

#include <cstdint>

namespace adaboost {
namespace {

// Whatever is not a whole number below `other` becomes `other`.
template <class T>
inline std::int32_t code_of(T value, std::int32_t other) {
  const auto limit = static_cast<T>(other);
  const T clamped = ((value >= 0) & (value < limit)) ? value : limit;
  const auto code = static_cast<std::int32_t>(clamped);
  return static_cast<T>(code) == clamped ? code : other;
}

}  // namespace
}  // namespace adaboost

// The one conversion of a weight to fixed point. Kernels include this too, so it has no linkage.
#pragma once

#include <cstdint>

namespace adaboost {
namespace {

// Rounds to an odd number: that has no bias, and only 0 becomes 0, so a sum of weights is 0 exactly
// when it has no rows.
inline std::int64_t quantise(double value, double unit) {
  return static_cast<std::int64_t>(value * unit) | static_cast<std::int64_t>(value != 0);
}

inline std::int64_t size_of(std::int64_t amount) { return amount < 0 ? -amount : amount; }

}  // namespace
}  // namespace adaboost

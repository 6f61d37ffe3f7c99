// The integers that stand for a training row and for its value of a feature.
#pragma once

#include <cstdint>

namespace adaboost {

// A row's number among the training rows.
using Row = std::uint32_t;
// The number of a bin or a category within its feature. Code 0 stands for a missing value.
using Code = std::uint16_t;

// The most categories or bins that a feature may have. Their codes, with the one for missing
// values, then fit in 16 bits.
constexpr std::int32_t most_codes = 65'000;

}  // namespace adaboost

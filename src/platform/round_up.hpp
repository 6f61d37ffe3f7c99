// Padding a count to a whole number of units.
#pragma once

#include <cstddef>

namespace adaboost {

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

}  // namespace adaboost

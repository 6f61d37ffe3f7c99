// The check of an argument.
#pragma once

#include <stdexcept>

namespace adaboost {

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

}  // namespace adaboost

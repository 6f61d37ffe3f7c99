// Picking out the cuts that can still win, once they have been scored. Kernels work on whole
// vectors: the entries up to the next multiple of 8 must exist.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

struct BestCutKernels {
  // The least of some impurities.
  double (*least)(const double* impurity, std::size_t count);
  // Lists the entries whose impurity, or whose bound where `mixed` is set, is at most `limit`.
  std::size_t (*hits)(const double* impurity, const double* bound, const std::uint8_t* mixed,
                      std::size_t count, double limit, std::uint32_t* entries);
};

}  // namespace adaboost

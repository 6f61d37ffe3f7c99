// Weighted medians of several rows at once, or other quantiles: the least vote at or below which
// lies `share` of the weight.
#pragma once

#include <cstddef>

namespace adaboost {

// Rows of a block. Each takes a SIMD lane, over several vectors that do not wait for each other.
constexpr std::size_t median_rows = 32;

struct MedianKernels {
  using Medians = void(const double* votes, const double* weights, std::size_t members,
                       double share, double* medians);
  Medians* of_block;  // votes are members x median_rows
  Medians* of_row;
};

}  // namespace adaboost

// The weighted median: the least vote at or below which lies half of the weight.
#pragma once

#include <cstddef>
#include <span>

#include "platform/thread_pool.hpp"

namespace adaboost {

// Finite votes of at least one member. Strides are in elements.
struct Votes {
  const double* values;
  std::size_t rows;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t member_stride;
};

// Writes one median per row. Each row takes a SIMD lane, so many at once cost far less than one by
// one. Another `share` of the weight gives that quantile; a share below 0 gives the least vote, and
// one above 1 the largest.
void weighted_medians(const Votes& votes, std::span<const double> weights, double* medians,
                      ThreadPool& pool, double share = 0.5);

}  // namespace adaboost

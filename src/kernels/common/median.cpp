#include "kernels/common/median.hpp"

#include <cmath>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Bisection on the votes. The median lies in [low, high], and both ends are votes. A pass adds up
// the weight at or below the midpoint, and moves one end to the nearest vote on the side that holds
// the median. That takes a few more than log2(members) passes, with no sorting and no branch that
// depends on a row.
template <std::size_t rows>
void medians_of(const double* votes, const double* weights, std::size_t members, double share,
                double* medians) {
  double low[rows], high[rows], total = 0;
  for (std::size_t row = 0; row < rows; ++row) low[row] = high[row] = votes[row];
  for (std::size_t member = 0; member < members; ++member) {
    total += weights[member];
    for (std::size_t row = 0; row < rows; ++row) {
      const double vote = votes[member * rows + row];
      low[row] = vote < low[row] ? vote : low[row];
      high[row] = vote > high[row] ? vote : high[row];
    }
  }
  for (bool open = true; open;) {
    double pivot[rows], weight_below[rows], below[rows], above[rows];
    for (std::size_t row = 0; row < rows; ++row) {
      const double middle = low[row] / 2 + high[row] / 2;
      pivot[row] = ((middle > low[row]) & (middle < high[row])) ? middle : low[row];
      weight_below[row] = 0;
      below[row] = low[row];
      above[row] = high[row];
    }
    for (std::size_t member = 0; member < members; ++member) {
      const double weight = weights[member];
      for (std::size_t row = 0; row < rows; ++row) {
        const double vote = votes[member * rows + row];
        const bool is_below = vote <= pivot[row];
        const double lower = is_below ? vote : -HUGE_VAL, upper = is_below ? HUGE_VAL : vote;
        weight_below[row] += is_below ? weight : 0.0;
        below[row] = lower > below[row] ? lower : below[row];
        above[row] = upper < above[row] ? upper : above[row];
      }
    }
    open = false;
    for (std::size_t row = 0; row < rows; ++row) {
      const bool enough = weight_below[row] >= total * share;
      high[row] = enough ? below[row] : high[row];
      low[row] = enough ? low[row] : above[row];
    }
    for (std::size_t row = 0; row < rows && !open; ++row) open = low[row] < high[row];
  }
  for (std::size_t row = 0; row < rows; ++row) medians[row] = high[row];
}

}  // namespace

template <>
const MedianKernels& compiled<MedianKernels, Isa::ADABOOST_ISA>() {
  static constexpr MedianKernels table{medians_of<median_rows>, medians_of<1>};
  return table;
}

}  // namespace adaboost

#include "prediction/median.hpp"

#include <algorithm>

#include "kernels/common/median.hpp"
#include "platform/buffer.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// For fewer rows, a block of median_rows would be mostly padding, so they go one at a time.
constexpr std::size_t least_rows_for_block = 4;
// Enough blocks to a task that its buffer is seldom allocated.
constexpr std::size_t rows_per_task = 8 * median_rows;

}  // namespace

void weighted_medians(const Votes& votes, std::span<const double> weights, double* medians,
                      ThreadPool& pool, double share) {
  const MedianKernels& kernel = kernels<MedianKernels>();
  const std::ptrdiff_t members = std::ssize(weights);
  const double work = 2.0 * static_cast<double>(votes.rows * members);
  pool.run_ranges(votes.rows, rows_per_task, work, [&](std::size_t begin, std::size_t end, int) {
    Buffer<double> block(members * (end - begin < least_rows_for_block ? 1 : median_rows));
    while (begin < end) {
      const std::ptrdiff_t width = end - begin < least_rows_for_block ? 1 : median_rows;
      const std::ptrdiff_t rows = std::min<std::ptrdiff_t>(width, end - begin);
      const double* first = votes.values + static_cast<std::ptrdiff_t>(begin) * votes.row_stride;
      for (std::ptrdiff_t member = 0; member < members; ++member) {
        const double* from = first + member * votes.member_stride;
        double* to = &block[member * width];
        for (std::ptrdiff_t row = 0; row < rows; ++row) to[row] = from[row * votes.row_stride];
        std::fill(to + rows, to + width, 0.0);
      }
      double found[median_rows];
      (width == 1 ? kernel.of_row : kernel.of_block)(block.data(), weights.data(), members, share,
                                                     found);
      std::copy_n(found, rows, medians + begin);
      begin += rows;
    }
  });
}

}  // namespace adaboost

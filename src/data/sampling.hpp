// Drawing rows and features at random.
#pragma once

#include <span>
#include <vector>

#include "kernels/training/rows.hpp"
#include "platform/buffer.hpp"
#include "platform/random.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// `count` of the numbers below `size`: the first steps of a Fisher-Yates shuffle.
std::vector<Row> take(Key key, std::size_t count, std::size_t size);

// Draws rows with replacement, in proportion to their weights.
//
// The rows form one part per thread. Each part goes through all draws and counts those that fall in
// it, so its tables stay in one core's cache.
class Bootstrap {
 public:
  void set_weights(std::span<const double> weights, ThreadPool& pool);
  // Sets how often each row comes up. Several threads may call this at once.
  void draw(Key key, std::size_t draws, std::span<double> counts, ThreadPool& pool) const;

 private:
  struct alignas(64) Part {
    std::size_t first = 0, size = 0;
    double low = 0, high = 0;  // the weight before the part, and after
    double scale = 0;
    Buffer<double> cumulative;
    // For each of as many equal stretches of the weight as there are rows, where to start looking.
    Buffer<Row> guide;
  };
  void draw_part(const Part& part, Key key, std::size_t draws, double* counts) const;

  std::vector<Part> parts_;
  double total_ = 0;
};

}  // namespace adaboost

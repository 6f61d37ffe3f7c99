// Drawing rows and features at random.
#pragma once

#include <span>
#include <vector>

#include "kernels/rows.hpp"
#include "platform/buffer.hpp"
#include "platform/random.hpp"

namespace adaboost {

// `count` of the numbers below `size`: the first steps of a Fisher-Yates shuffle.
std::vector<Row> take(Key key, std::size_t count, std::size_t size);

// Draws rows with replacement, in proportion to their weights.
class Bootstrap {
 public:
  void set_weights(std::span<const double> weights);
  // Sets how often each row comes up. Any thread may call this.
  void draw(Key key, std::size_t draws, std::span<double> counts) const;

 private:
  Buffer<double> cumulative_;
  // For each of as many equal stretches of the total as there are rows, where to start looking.
  Buffer<Row> guide_;
  double total_ = 0;
};

}  // namespace adaboost

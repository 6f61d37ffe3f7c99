// What a learner is trained on: a few numbers per row, which add up over any group of rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "data/problem.hpp"
#include "kernels/training/sums.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// Weights that changed on few rows since the round before. A learner that keeps the histogram of
// all rows can follow them, instead of adding up every row again.
struct WeightChanges {
  static constexpr double unit = 0x1p58;

  struct alignas(64) Piece {
    std::uint32_t channel;
    Row begin, end;
    Buffer<Row> rows;
    Buffer<std::int64_t> changes;  // of each row's weight, in fixed point
    std::int64_t change = 0;       // their sum, until it has been added to the total
  };

  std::uint64_t round = 0;
  std::vector<Piece> pieces;
  std::vector<std::uint8_t> afresh;  // per class: all its weights changed, and no piece says how
  std::vector<std::int64_t> totals;  // per class
};

struct Statistics {
  // What the channels are.
  enum class Kind {
    classes,    // one weight a row, which counts in the channel of its class
    labels,     // each label's weight if it is negative, then each label's if it is positive
    targets,    // w, w z and w z^2, where z is measured from a node's centre, in units of `spread`
    gradients,  // each output's hessian, then each one's negative gradient, then perhaps its size
  };

  bool by_class() const { return kind == Kind::classes; }
  bool of_targets() const { return kind == Kind::targets; }
  bool of_gradients() const { return kind == Kind::gradients; }
  // Whether the gradients' sizes are summed too. Only they bound the cuts inside a cell.
  bool has_sizes() const { return of_gradients() && channels == 3 * outputs; }
  // How many values are stored for a row.
  std::size_t width() const {
    if (by_class()) return 1;
    return of_targets() ? 2 : of_gradients() ? 2 * outputs : outputs;
  }
  // How many of a node's channels, from the first, add up to its weight.
  std::size_t weight_channels(std::size_t of_node) const {
    return of_targets() ? 1 : of_gradients() ? outputs : of_node;
  }
  RowValues row_values(double centre = 0) const;
  double factor(std::size_t channel) const { return factors.empty() ? 1 : factors[channel]; }
  // The weight of a row of the set, before its class's factor.
  double row_weight(Row row) const {
    const double* own = values + row * width();
    if (by_class() || of_targets()) return own[0];
    return std::accumulate(own, own + outputs, 0.0,
                           [](double sum, double one) { return sum + std::abs(one); });
  }
  // The weight of every training row; 0 outside the set.
  Buffer<double> row_weights(const TrainingRows& training) const;

  Kind kind = Kind::classes;
  std::size_t channels = 0;
  std::size_t outputs = 1;          // labels and gradients only
  const double* values = nullptr;   // rows x width, in the form that `row_values` names
  RowSet rows;                      // those with weight, as bits; no other row's values are read
  std::span<const double> factors;  // classes only: each multiplies its channel
  double total = 0;                 // labels only: the weight of all rows, if it is known
  double spread = 1;                // targets only
  const WeightChanges* changes = nullptr;
  // Gradients only.
  double l2 = 0;    // lambda, which is added to every sum of hessians
  double unit = 0;  // fixed-point units per unit of a value, with which no sum can overflow
  std::span<const std::int64_t> totals;  // of all three kinds of channel, if they are known
};

// Regression targets in training order.
struct Targets {
  explicit Targets(const TrainingRows& rows);

  Buffer<double> y;     // in units of `spread`, so that their squares cannot overflow
  double centre = 0;    // a middle target
  double farthest = 0;  // from the centre
  double spread = 1;    // about as much, but a power of two, so that dividing by it rounds nothing
};

// Space for the statistics of some of the rows. What it returns holds until it is next used.
class Sample {
 public:
  explicit Sample(const TrainingRows& rows) : rows_(rows) {}

  // Of classes or, given targets, of those. `weights` must outlive the result, and may be 0.
  Statistics of_weights(std::span<const double> weights, const Targets* targets, ThreadPool& pool);
  // `whole` with each row's values multiplied by a factor, which may be 0.
  Statistics scaled(const Statistics& whole, std::span<const double> factors);

 private:
  void mark_positive(std::span<const double> weights, std::size_t begin, std::size_t end);
  RowSet marked() const;

  const TrainingRows& rows_;
  Buffer<std::uint64_t> bits_;
  Buffer<double> values_;
};

}  // namespace adaboost

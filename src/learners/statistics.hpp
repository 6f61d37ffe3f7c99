// What a learner is trained on: a few numbers per row, which add up over any group of rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "data/problem.hpp"
#include "learners/statistic/type.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// Weights that changed on few rows since the round before. A learner that keeps the histogram of
// all rows can follow them, instead of adding up every row again.
struct WeightChanges {
  // Fixed-point units per unit of weight, which leaves a class of weight 1 room to grow.
  static constexpr double unit = 0x1p58;

  // The changes within one range of the rows of one class.
  struct alignas(64) Piece {
    std::uint32_t channel;
    Row begin, end;
    Buffer<Row> rows;
    Buffer<std::int64_t> changes;  // of each row's weight, in fixed point
    std::int64_t change = 0;       // their sum, until it has been added to the total
  };

  std::uint64_t round = 0;  // the pieces lead from the round before to this one
  std::vector<Piece> pieces;
  std::vector<std::uint8_t> afresh;  // per class: all its weights changed, and no piece says how
  std::vector<std::int64_t> totals;  // per class
};

struct Statistics {
  bool by_class() const { return type->by_class; }
  // How many values are stored for a row.
  std::size_t width() const { return type->values_per_output * outputs; }
  RowValues row_values(double centre = 0) const {
    return {values, width(), type->form(*this), centre};
  }
  double factor(std::size_t channel) const { return factors.empty() ? 1 : factors[channel]; }
  // The weight of a row of the set, before its class's factor.
  double row_weight(Row row) const {
    const double* own = values + row * width();
    if (outputs == 1) return std::abs(own[0]);
    return std::accumulate(own, own + outputs, 0.0,
                           [](double sum, double one) { return sum + std::abs(one); });
  }
  // The weight of every training row; 0 outside the set.
  Buffer<double> row_weights(const TrainingRows& training) const;

  const StatisticType* type = &class_statistic();  // what the channels are
  std::size_t channels = 0;
  std::size_t outputs = 1;          // labels and gradients only
  const double* values = nullptr;   // rows x width, in the form that `row_values` names
  RowSet rows;                      // those with weight, as bits; no other row's values are read
  std::span<const double> factors;  // classes only: each multiplies its channel
  double total = 0;                 // labels only: the weight of all rows, if it is known
  double target_unit = 1;           // what targets, or their gradients, have been divided by
  const WeightChanges* changes = nullptr;  // classes only, if the rule keeps them
  // Gradients only.
  double l2 = 0;    // lambda, which is added to every sum of hessians
  double unit = 0;  // fixed-point units per unit of a value, with which no sum can overflow
  std::span<const std::int64_t> totals;  // of all three kinds of channel, if they are known
};

// Regression targets in training order.
struct Targets {
  explicit Targets(const TrainingRows& rows);

  Buffer<double> y;     // in units of `unit`, so that their squares cannot overflow
  double centre = 0;    // a middle target
  double farthest = 0;  // from the centre
  double unit = 1;      // about as much, but a power of two, so that dividing by it rounds nothing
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

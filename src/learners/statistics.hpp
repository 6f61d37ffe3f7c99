// What a learner is trained on: a few numbers per row, which add up over any group of rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "data/problem.hpp"
#include "kernels/sums.hpp"
#include "platform/team.hpp"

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
  enum class Kind {
    classes,  // one weight a row, which counts in the channel of its class
    labels,   // each label's weight if it is negative, then each label's if it is positive
    targets,  // w, w z and w z^2, where a target is centre + z * spread
  };

  bool by_class() const { return kind == Kind::classes; }
  std::size_t width() const { return by_class() ? 1 : is_signed ? channels / 2 : channels; }
  RowValues row_values() const { return {values, width(), is_signed}; }
  double factor(std::size_t channel) const { return factors.empty() ? 1 : factors[channel]; }
  // The weight of a row of the set, before its class's factor.
  double row_weight(Row row) const {
    const double* own = values + row * width();
    if (kind != Kind::labels) return own[0];
    return std::accumulate(own, own + width(), 0.0,
                           [](double sum, double one) { return sum + std::abs(one); });
  }
  // The weight of every training row; 0 outside the set.
  Buffer<double> row_weights(const TrainingRows& training) const;

  Kind kind = Kind::classes;
  std::size_t channels = 0;
  const double* values = nullptr;   // rows x width
  RowSet rows;                      // those with weight, as bits; no other row's values are read
  std::span<const double> factors;  // classes only: each multiplies its channel
  bool is_signed = false;  // labels only: one value holds both of a label's weights; see RowValues
  double total = 0;        // labels only: the weight of all rows, if it is known
  double centre = 0;
  double spread = 1;
  const WeightChanges* changes = nullptr;
};

// Regression targets in training order, measured from a middle one and in units of the farthest, so
// that neither their offset nor their scale costs precision.
struct Targets {
  explicit Targets(const TrainingRows& rows);

  Buffer<double> z;
  double centre = 0;
  double spread = 1;
  double farthest = 0;
};

// Space for the statistics of some of the rows. What it returns holds until it is next used.
class Sample {
 public:
  explicit Sample(const TrainingRows& rows) : rows_(rows) {}

  // Of classes or, given targets, of those. `weights` must outlive the result, and may be 0.
  Statistics of_weights(std::span<const double> weights, const Targets* targets, Team& team);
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

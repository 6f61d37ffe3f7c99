// The distribution D that boosting keeps over the rows, or over rows and labels.
//
// A weight's channel is its row's class or, for labels, the label and whether the row has it; see
// Statistics. Most rules multiply all weights of one leaf and channel by the same factor, so they
// deal only in tables of leaves x channels.
#pragma once

#include "learners/leaf_assignment.hpp"
#include "learners/statistics.hpp"

namespace adaboost {

class Weights {
 public:
  // No weight is let fall below `floor` of the total.
  Weights(const TrainingRows& rows, std::size_t channels, double floor, ThreadPool& pool)
      : channels(channels), rows_(rows), floor_(floor), pool_(pool) {}
  virtual ~Weights() = default;

  virtual void raise_to_floor() = 0;
  virtual Statistics statistics() const = 0;
  // Leaves x channels: the shares of D. They are kept in the assignment.
  std::span<const double> sums(LeafAssignment& assignment);
  // D <- D exp(exponents) / Z. Returns Z. The table is used up.
  virtual double reweight(LeafAssignment& assignment, std::span<double> exponents);

  const std::size_t channels;

 protected:
  // Returns Z.
  virtual double multiply(LeafAssignment& assignment, std::span<const double> factors) = 0;

  const TrainingRows& rows_;
  const double floor_;
  ThreadPool& pool_;
};

// Replaces exponents by their exponentials, less a shift that keeps any learning rate finite.
// Returns the shift, which depends only on the `largest` of all exponents.
double to_factors(std::span<double> exponents, double largest);
// Z, given the total that shifted factors led to.
double unshift(double total, double shift);

// Adds up what task(begin, end) returns for pieces of the rows, in an order that the threads do not
// change, and over the workers. `work` is the time per row in nanoseconds.
double sum_over_rows(const TrainingRows& rows, double work, ThreadPool& pool,
                     const std::function<double(std::size_t, std::size_t)>& task);

}  // namespace adaboost

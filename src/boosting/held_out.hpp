// What the ensemble so far predicts for the validation rows, and the loss of that.
#pragma once

#include <memory>

#include "boosting/options.hpp"
#include "learners/leaf_assignment.hpp"

namespace adaboost {

class HeldOut {
 public:
  virtual ~HeldOut() = default;

  virtual void add(const Members& member, ThreadPool& pool) = 0;
  // The weighted mean over all workers. A round calls either this or `follow_scale`, once.
  virtual double loss(ThreadPool& pool) = 0;
  // Brings the scale of the probabilities up to date, if the scores need one.
  virtual void follow_scale(ThreadPool&) {}
  // Rows x outputs, for the rows that have weight, in the caller's order: scores as the link takes
  // them, or medians.
  virtual Buffer<double> predictions() const = 0;
  // Sets the scores aside, and goes back to them.
  virtual void mark() {}
  virtual void rewind() {}
  // The best scale of the probabilities, once `offset` is added to all scores. It ends the fit.
  virtual double best_scale(double /*offset*/, ThreadPool&) { return 1; }
};

// The kind that suits the algorithm. The rows must outlive it.
std::unique_ptr<HeldOut> hold_out(const TrainingRows& rows, const BoostOptions& options,
                                  std::span<const double> intercept);

}  // namespace adaboost

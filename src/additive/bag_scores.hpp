// The scores that eight bags give each training row, and the sums of a term's cells under the loss.
#pragma once

#include "additive/binned_rows.hpp"
#include "boosting/options.hpp"
#include "kernels/training/term_sums.hpp"

namespace adaboost {

// Scores are kept in units in which the targets are near 1, so that powers of the gains stay in
// range. Arrays "per cell" are outputs x cells x bags.
class BagScores {
 public:
  // `folds` gives, for each of the caller's rows, the bag that leaves it out, or `bag_count`.
  BagScores(const BinnedRows& rows, const BoostOptions& options, std::span<const double> intercept,
            std::span<const std::uint8_t> folds);

  // What a score of 1 here is in the caller's units.
  double unit() const { return unit_; }
  // Whether a step can overshoot without bound, as under a log or logit link.
  bool is_exponential() const { return is_exponential_; }

  // Brings the scores up to date, and sums the gradients and hessians per cell of this term.
  void sum(const Term& term, ThreadPool& pool);
  double* gradients() { return sums_[0].data(); }
  const double* hessians() const { return sums_[0].data() + slots_; }
  // Adds this, per cell, to the scores of the term that was summed last. It is done lazily.
  void add(std::span<const double> update);
  // Rows x outputs, in the caller's order and units: each row's score in the bag that leaves it
  // out, or in the first. Under a quantile loss, it also sets how finely the next steps resolve.
  Buffer<double> held_out(ThreadPool& pool);

 private:
  void measure_targets();
  void set_resolution(std::span<const double> scores);

  const BinnedRows& rows_;
  const std::size_t outputs_;
  const std::vector<double> intercept_;
  TermSumKernels::Pass pass_;
  bool is_exponential_;
  double quantile_, least_miss_ = 0, unit_ = 1;
  Buffer<double> targets_, weights_, scores_;
  Buffer<std::uint8_t> folds_;
  // Of the term that was summed last. An empty update stands for none.
  Buffer<Code> cells_;
  std::size_t size_ = 1, slots_ = 0;
  Buffer<double> update_;
  std::vector<Buffer<double>> sums_;  // per piece of the rows: the gradients, then the hessians
};

}  // namespace adaboost

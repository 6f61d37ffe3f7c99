// What the rules share under which each leaf takes a Newton step, G / (H + lambda), on the sums of
// its rows' negative gradients and hessians.
#pragma once

#include "boosting/rule.hpp"

namespace adaboost {

class NewtonRule : public Rule {
 public:
  // `l2` is lambda, in units of one copy's weight.
  NewtonRule(const RuleSetting& setting, const StatisticType& type, double l2);

  std::span<const double> intercept() const final { return intercept_; }
  void start_from(std::span<const double> intercept) final;
  void begin_round() final {}
  TrainingTarget target(Key) final;
  // The share of the gradients' sizes that the votes go against.
  double error(LeafAssignment& assignment) final;
  bool is_chance(double error, const LeafAssignment& assignment) const override;
  // Right signs are not yet right scores, nor need they outweigh the intercept.
  bool ends_if_perfect(bool) const final { return false; }
  double reweight(LeafAssignment& assignment, double weight) final;
  Buffer<double> row_weights() final { return statistics().row_weights(rows_); }

  // Gives each leaf the votes for the rows that reach it, unless there are none, and puts them in
  // the order that the constraints ask for. Returns how many rows each has, on all workers.
  std::vector<std::int64_t> fit_leaves(const Trees& tree, LeafAssignment& assignment);

 protected:
  // The same without constraints.
  virtual std::vector<std::int64_t> fit_each_leaf(LeafAssignment& assignment);
  // Sets the rows' scores to `intercept_`, and `values_` and `totals_` to match.
  virtual void restart() = 0;
  // The same for adding `weight` times the votes of each row's leaf.
  virtual void move(std::span<const Row> leaf, std::span<const double> votes, double weight) = 0;
  // Turns a leaf's Newton step for each output into its votes.
  virtual void to_votes(std::span<double> steps) const = 0;

  // A step on a logarithmic scale, cut down to where the quadratic is a guide to the loss.
  double bounded(double step) const { return std::clamp(step, -largest_step_, largest_step_); }
  // Chooses `unit_`, given that no gradient or hessian is larger than `bound` times its weight.
  // The bound is 1 at first.
  void choose_unit(double bound);
  // Adds up, over threads and workers, the `count` integers to which task(begin, end, sums) adds.
  // `work` is the time per row in nanoseconds.
  std::vector<std::int64_t> add_over_rows(
      std::size_t count, double work,
      const std::function<void(std::size_t, std::size_t, std::int64_t*)>& task) const;

  const std::size_t outputs_;
  const Buffer<double> weights_;
  std::vector<double> intercept_;
  Buffer<double> values_;  // per row, each output's hessian and then each one's negative gradient
  double unit_ = 0;        // fixed-point units per unit of a value
  // In fixed point, per output: the sums of the hessians, of the gradients, and of their sizes.
  std::vector<std::int64_t> totals_;
  double vote_unit_ = 1;  // the vote for a step of 1, which keeps the gradients free of y's scale

 private:
  enum Part { hessians, gradients, sizes };
  double total(Part part) const;
  Statistics statistics() const;
  std::vector<double> leaf_weights(LeafAssignment& assignment) const;

  const StatisticType& type_;
  const std::span<const std::int8_t> monotonic_;
  const double l2_;
  const double largest_step_;  // before the learning rate
  const bool needs_split_;     // a tree of one leaf ends the fit
};

// Replaces the votes of a single tree by the assignment's. In regression, a leaf's sums become its
// share of the hessians and that times its vote, as if the vote were a mean target.
void write_votes(const LeafAssignment& assignment, bool is_regression, Trees& tree);

}  // namespace adaboost

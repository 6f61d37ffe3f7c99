// What the regression losses of Newton boosting share.
//
// A row keeps one number, its state, from which its gradient and hessian follow: its residual, say.
// A round moves the states by a table with an entry per leaf, and then derives the values.
#pragma once

#include "boosting/newton/newton_rule.hpp"
#include "kernels/training/regression.hpp"

namespace adaboost {

class RegressionRule : public NewtonRule {
 public:
  RegressionRule(const RuleSetting& setting, const StatisticType& type);

  bool is_chance(double error, const LeafAssignment& assignment) const override;
  void finish(Members& member, LeafAssignment& assignment) override;

 protected:
  double target_of(std::size_t row) const { return rows_.problem.targets[rows_.order[row]]; }
  // The weighted mean, which is exact if all targets are equal.
  double mean_target() const;
  // Moves the rows as a tree of one leaf and no votes would, which renews their values.
  void stand_still();
  // Returns the sizes of the new states, on all workers.
  Sizes move_states(RegressionKernels::Move kernel, std::span<const Row> leaf,
                    std::span<const double> table);
  // Renews the values and their totals from a number per row. `bound` is that of `choose_unit`.
  void derive(RegressionKernels::Derive kernel, std::span<const double> states, double bound,
              std::span<const double> targets = {});
  // What turns the gains that the grower has found for a tree into falls of the mean loss.
  virtual double loss_per_gain(const Trees& tree, LeafAssignment& assignment) = 0;

  Buffer<double> states_;
  double least_target_ = HUGE_VAL, greatest_target_ = -HUGE_VAL;
};

}  // namespace adaboost

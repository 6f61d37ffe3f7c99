#include "boosting/newton/regression_rule.hpp"

#include <mutex>

namespace adaboost {

RegressionRule::RegressionRule(const RuleSetting& setting, const StatisticType& type)
    : NewtonRule(setting, type, setting.options.l2), states_(rows_.size()) {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    least_target_ = std::min(least_target_, target_of(row));
    greatest_target_ = std::max(greatest_target_, target_of(row));
  }
  rows_.problem.communicator.least({&least_target_, 1});
  rows_.problem.communicator.greatest({&greatest_target_, 1});
  if (!std::isfinite(greatest_target_ - least_target_))
    throw std::invalid_argument("The range of y is too wide to hold.");
}

bool RegressionRule::is_chance(double error, const LeafAssignment& assignment) const {
  return least_target_ == greatest_target_ || NewtonRule::is_chance(error, assignment);
}

void RegressionRule::finish(Members& member, LeafAssignment& assignment) {
  Trees& tree = member.model.trees;
  const double factor = std::min(loss_per_gain(tree, assignment), DBL_MAX);
  for (double& gain : tree.impurity) gain = std::min(gain * factor, DBL_MAX);
  write_votes(assignment, true, tree);
}

// The second pass adds up what the first has lost to rounding.
double RegressionRule::mean_target() const {
  const double share = 1 / rows_.copies().total_weight;
  double mean = least_target_;
  for (int pass = 0; pass < 2; ++pass) {
    mean += sum_over_rows(rows_, 1, pool_, [&](std::size_t begin, std::size_t end) {
      double sum = 0;
      for (std::size_t row = begin; row < end; ++row)
        sum += share * weights_[row] * (target_of(row) - mean);
      return sum;
    });
  }
  return std::clamp(mean, least_target_, greatest_target_);
}

void RegressionRule::stand_still() {
  const double no_vote = 0;
  move(Buffer<Row>(rows_.size(), 0), {&no_vote, 1}, 0);
}

Sizes RegressionRule::move_states(RegressionKernels::Move kernel, std::span<const Row> leaf,
                                  std::span<const double> table) {
  Sizes sizes;
  std::mutex merging;
  const auto sums = add_over_rows(2, 0.7, [&](auto begin, auto end, std::int64_t* own) {
    const Sizes part = kernel(&states_[begin], &leaf[begin], table.data(), end - begin);
    own[0] += part.exponents;
    own[1] += part.count;
    const std::lock_guard lock(merging);
    sizes.largest = std::max(sizes.largest, std::isnan(part.largest) ? HUGE_VAL : part.largest);
  });
  sizes.exponents = sums[0];
  sizes.count = sums[1];
  rows_.problem.communicator.greatest({&sizes.largest, 1});
  if (sizes.largest == HUGE_VAL)
    throw std::invalid_argument("The scores have overflowed. Use a lower learning rate.");
  return sizes;
}

void RegressionRule::derive(RegressionKernels::Derive kernel, std::span<const double> states,
                            double bound, std::span<const double> targets) {
  choose_unit(std::max(bound, 1.0));
  totals_ = add_over_rows(3, 1, [&](auto begin, auto end, std::int64_t* totals) {
    kernel({end - begin, &weights_[begin], &states[begin],
            targets.empty() ? nullptr : &targets[begin], 1 / vote_unit_, &values_[2 * begin], unit_,
            totals});
  });
}

}  // namespace adaboost

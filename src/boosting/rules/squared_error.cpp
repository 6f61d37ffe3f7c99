// Newton boosting of the squared error. A row's state is its residual, and its hessian its weight.
#include "boosting/newton/regression_rule.hpp"

namespace adaboost {

namespace {

// The split search counts gains as tied by comparing them with the hessians, so the gradients must
// be near 1. They are measured in the residuals' geometric mean, which a few outliers do not move.
// The unit is at most this many powers of two below the largest, or the hessians would lose digits.
constexpr int widest_ratio = 26;
// Residuals that have all fallen to this share of the targets' range are only rounding.
constexpr double rounding = 1e-14;
// The bias of a double's exponent, and the least exponent of a unit whose inverse is finite.
constexpr int exponent_bias = 1023, least_exponent = -1000;

class SquaredError final : public RegressionRule {
 public:
  explicit SquaredError(const RuleSetting& setting)
      : RegressionRule(setting, residual_statistic()) {
    start_from(std::vector{mean_target()});
  }

  bool is_chance(double error, const LeafAssignment& assignment) const override {
    return largest_residual_ <= rounding * (greatest_target_ - least_target_) ||
           RegressionRule::is_chance(error, assignment);
  }

 private:
  void restart() override {
    for (std::size_t row = 0; row < rows_.size(); ++row)
      states_[row] = target_of(row) - intercept_[0];
    stand_still();
  }

  void move(std::span<const Row> leaf, std::span<const double> votes, double weight) override {
    std::vector<double> steps;
    for (const double vote : votes) steps.push_back(weight * vote);
    const Sizes sizes = move_states(kernels<RegressionKernels>().subtract, leaf, steps);
    largest_residual_ = sizes.largest;
    if (sizes.count > 0) {
      const auto typical = static_cast<int>(sizes.exponents / sizes.count) - exponent_bias;
      vote_unit_ = std::ldexp(
          1.0, std::max({typical, std::ilogb(sizes.largest) - widest_ratio, least_exponent}));
    }
    derive(kernels<RegressionKernels>().of_residuals, states_, sizes.largest / vote_unit_);
  }

  void to_votes(std::span<double> steps) const override { steps[0] *= vote_unit_; }

  double loss_per_gain(const Trees&, LeafAssignment&) override { return vote_unit_ * vote_unit_; }

  double largest_residual_ = 0;
};

}  // namespace

std::unique_ptr<Rule> make_squared_error(const RuleSetting& setting) {
  return std::make_unique<SquaredError>(setting);
}

}  // namespace adaboost

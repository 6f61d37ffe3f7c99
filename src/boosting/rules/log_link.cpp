// Newton boosting of the Poisson and gamma deviances, whose score is the logarithm of the mean.
//
// A round multiplies the rows' states by a factor per leaf, so no row needs an exponential. Targets
// are measured in the mean that the intercept predicts, so lambda does not depend on their scale.
#include "boosting/newton/regression_rule.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/training/logit.hpp"

namespace adaboost {

namespace {

// An intercept's exponential and its inverse stay finite within this. All-zero targets reach it.
constexpr double largest_intercept = 708;

class LogLink : public RegressionRule {
 protected:
  explicit LogLink(const RuleSetting& setting) : RegressionRule(setting, log_link_statistic()) {}

  std::vector<double> best_constant() const {
    return {std::max(log_of(mean_target()), -largest_intercept)};
  }
  double first_mean() const { return exp_of(std::max(intercept_[0], -largest_intercept)); }

  // Multiplies each state by the exponential of `power` times its vote. Returns the largest.
  double multiply(std::span<const Row> leaf, std::span<const double> votes, double power) {
    std::vector<double> factors;
    for (const double vote : votes) factors.push_back(exp_of(power * vote));
    return move_states(kernels<RegressionKernels>().multiply, leaf, factors).largest;
  }

  // The grower's gains are per unit of the hessians.
  double mean_hessian() const { return totals_[0] / unit_ / rows_.copies().total_weight; }

 private:
  void to_votes(std::span<double> steps) const final { steps[0] = bounded(steps[0]); }
};

// A row's state is its predicted mean.
class Poisson final : public LogLink {
 public:
  explicit Poisson(const RuleSetting& setting) : LogLink(setting), targets_(rows_.size()) {
    start_from(best_constant());
  }

 private:
  double relative(double target, double mean) const {
    return std::min(target / mean, 1 / least_odds);
  }

  void restart() override {
    const double mean = first_mean();
    for (std::size_t row = 0; row < rows_.size(); ++row)
      targets_[row] = relative(target_of(row), mean);
    std::ranges::fill(states_, 1);
    stand_still();
  }

  void move(std::span<const Row> leaf, std::span<const double> votes, double weight) override {
    const double bound =
        std::max(multiply(leaf, votes, weight), relative(greatest_target_, first_mean()));
    derive(kernels<RegressionKernels>().of_poisson_means, states_, bound, targets_);
  }

  double loss_per_gain(const Trees&, LeafAssignment&) override {
    return mean_hessian() * first_mean();
  }

  Buffer<double> targets_;
};

// A row's state is its target over its predicted mean.
class Gamma final : public LogLink {
 public:
  explicit Gamma(const RuleSetting& setting) : LogLink(setting) { start_from(best_constant()); }

 private:
  void restart() override {
    const double mean = first_mean();
    for (std::size_t row = 0; row < rows_.size(); ++row) states_[row] = target_of(row) / mean;
    stand_still();
  }

  void move(std::span<const Row> leaf, std::span<const double> votes, double weight) override {
    derive(kernels<RegressionKernels>().of_gamma_ratios, states_, multiply(leaf, votes, -weight));
  }

  double loss_per_gain(const Trees&, LeafAssignment&) override { return mean_hessian(); }
};

}  // namespace

std::unique_ptr<Rule> make_poisson(const RuleSetting& setting) {
  return std::make_unique<Poisson>(setting);
}

std::unique_ptr<Rule> make_gamma(const RuleSetting& setting) {
  return std::make_unique<Gamma>(setting);
}

}  // namespace adaboost

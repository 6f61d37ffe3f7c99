// LogitBoost (Friedman, Hastie, Tibshirani 2000) on sums of gradients and hessians, as in Robust
// LogitBoost (Li 2010): each leaf takes a Newton step on the log loss of its rows.
//
// With many classes the probabilities are the softmax of the scores. LogitBoost's score of two
// classes is half the log odds, and it shortens a step of K classes by (K - 1) / K. Newton boosting
// of the log loss has the same round, with whole log odds and whole steps.

#include "kernels/training/logit.hpp"

#include "boosting/newton/newton_rule.hpp"
#include "kernels/common/elementary.hpp"

namespace adaboost {

namespace {

class Logit final : public NewtonRule {
 public:
  // A vote is `vote_per_step` times the Newton step.
  Logit(const RuleSetting& setting, double l2, double vote_per_step)
      : NewtonRule(setting, gradient_statistic(), l2),
        vote_per_step_(vote_per_step),
        odds_(rows_.size() * outputs_) {
    start_from(best_constant());
  }

 private:
  void restart() override {
    std::ranges::fill(odds_, 1);
    set_factors(intercept_, 1);
    step([](std::size_t) { return 0; });
  }

  void move(std::span<const Row> leaf, std::span<const double> votes, double weight) override {
    set_factors(votes, weight);
    step([leaf](std::size_t row) { return leaf[row]; });
  }

  // The scores whose probabilities are the classes' shares of the weight.
  std::vector<double> best_constant() const {
    std::vector<double> logs(rows_.class_count());
    for (std::size_t k = 0; k < logs.size(); ++k) {
      logs[k] = std::accumulate(weights_.begin() + rows_.class_start[k],
                                weights_.begin() + rows_.class_start[k + 1], 0.0);
    }
    rows_.problem.communicator.sum(logs);
    for (double& entry : logs) entry = log_of(std::max(entry, DBL_MIN));
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / logs.size();
    for (double& entry : logs) entry -= mean;
    if (outputs_ == 1) return {2 * vote_per_step_ * logs[1]};
    return logs;
  }

  void to_votes(std::span<double> steps) const override {
    double centre = 0;
    for (std::size_t k = 0; outputs_ > 1 && k < outputs_; ++k)
      centre += bounded(steps[k]) / outputs_;
    for (double& step : steps) step = vote_per_step_ * (bounded(step) - centre);
  }

  // What each leaf's votes multiply the odds by: for the rows of each of two classes, or else for
  // each class's probability.
  void set_factors(std::span<const double> votes, double weight) {
    factors_.clear();
    for (; !votes.empty(); votes = votes.subspan(outputs_)) {
      const std::span<const double> own = votes.first(outputs_);
      if (outputs_ == 1) {
        for (const double sign : {1, -1})
          factors_.push_back(exp_of(sign / vote_per_step_ * weight * own[0]));
      } else {
        const double top = std::ranges::max(own);
        for (const double one : own) factors_.push_back(exp_of(weight * (one - top)));
      }
    }
  }

  // Multiplies the odds by the factors of leaf_of(row), and renews the gradients and hessians.
  template <class LeafOf>
  void step(LeafOf leaf_of) {
    const std::size_t batch = 512 / outputs_ + 1;
    totals_ = add_over_rows(3 * outputs_, 1.0 * outputs_, [&](auto begin, auto end, auto* totals) {
      Buffer<double> factors(batch * outputs_);
      for (std::size_t last; begin < end; begin = last) {
        const std::size_t own = rows_.class_of(static_cast<Row>(begin));
        last = std::min<std::size_t>({begin + batch, end, rows_.class_start[own + 1]});
        for (std::size_t row = begin; outputs_ == 1 && row < last; ++row)
          factors[row - begin] = factors_[2 * leaf_of(row) + own];
        for (std::size_t row = begin; outputs_ > 1 && row < last; ++row) {
          std::copy_n(&factors_[leaf_of(row) * outputs_], outputs_,
                      &factors[(row - begin) * outputs_]);
        }
        kernels<LogitKernels>().step({last - begin, outputs_, own, &weights_[begin], factors.data(),
                                      &odds_[begin * outputs_], &values_[2 * begin * outputs_],
                                      unit_, totals});
      }
    });
  }

  const double vote_per_step_;
  std::vector<double> factors_;
  Buffer<double> odds_;  // see LogitRows
};

}  // namespace

// Lambda is one copy's weight, so that a leaf of a few rows takes a short step.
std::unique_ptr<Rule> make_logit(const RuleSetting& setting) {
  const auto classes = static_cast<double>(setting.rows.class_count());
  return std::make_unique<Logit>(setting, 1, (classes - 1) / classes);
}

std::unique_ptr<Rule> make_log_loss(const RuleSetting& setting) {
  return std::make_unique<Logit>(setting, setting.options.l2, 1);
}

}  // namespace adaboost

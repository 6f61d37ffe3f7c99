// LogitBoost (Friedman, Hastie, Tibshirani 2000) on sums of gradients and hessians, as in Robust
// LogitBoost (Li 2010): each leaf takes a Newton step on the log loss of its rows.
//
// With two classes the score is half the log odds. With more, the probabilities are its softmax.

#include "kernels/training/logit.hpp"

#include "boosting/rule.hpp"
#include "kernels/common/elementary.hpp"
#include "learners/statistic/newton_step.hpp"

namespace adaboost {

namespace {

class Logit final : public Rule {
 public:
  explicit Logit(const RuleSetting& setting)
      : Rule(setting, 1),
        outputs_(rows_.problem.outputs()),
        // Times the learning rate, a step is held to the safe one too.
        largest_step_(
            std::clamp(safe_step / setting.options.learning_rate, safe_step, largest_step)),
        weights_(rows_.weights()),
        // No gradient or hessian is larger than its row's weight.
        unit_(std::ldexp(1.0, 60 - std::ilogb(rows_.copies().total_weight))),
        odds_(rows_.size() * outputs_),
        values_(2 * odds_.size()) {
    start_from(best_constant());
  }

  std::span<const double> intercept() const override { return intercept_; }

  void start_from(std::span<const double> intercept) override {
    intercept_.assign(intercept.begin(), intercept.end());
    std::ranges::fill(odds_, 1);
    set_factors(intercept_, 1);
    step([](std::size_t) { return 0; });
  }

  void begin_round() override {}

  TrainingTarget target(Key) override {
    return {statistics(), Criterion::gini,
            [this](const LeafSums& sums, Ragged& votes) { vote(sums, votes); }};
  }

  // The share of the gradients' sizes that the votes go against.
  double error(LeafAssignment& assignment) override {
    const auto signed_by_vote = [&](std::size_t leaf, const double* gradients) {
      double sum = 0;
      for (std::size_t k = 0; k < outputs_; ++k)
        sum += assignment.votes[leaf * outputs_ + k] > chance ? gradients[k] : -gradients[k];
      return sum;
    };
    double edge = 0;
    if (assignment.sums.empty()) {
      const Row* leaf = assignment.leaf_of_row(pool_).data();
      edge = sum_over_rows(rows_, 1.0 * outputs_, pool_, [&](std::size_t begin, std::size_t end) {
        double sum = 0;
        for (std::size_t row = begin; row < end; ++row)
          sum += signed_by_vote(leaf[row], &values_[(2 * row + 1) * outputs_]);
        return sum;
      });
    } else {
      const std::size_t channels = assignment.sums.size() / assignment.leaves();
      for (std::size_t leaf = 0; leaf < assignment.leaves(); ++leaf)
        edge += signed_by_vote(leaf, &assignment.sums[leaf * channels + outputs_]);
      edge *= total(hessians);
    }
    return std::clamp(0.5 - 0.5 * edge / std::max(total(sizes), DBL_MIN), 0.0, 1.0);
  }

  // Right signs are not yet right probabilities, nor need they outweigh the intercept.
  bool ends_if_perfect(bool) const override { return false; }

  double reweight(LeafAssignment& assignment, double weight) override {
    const double before = total(hessians);
    set_factors(assignment.votes, weight);
    step([leaf = assignment.leaf_of_row(pool_).data()](std::size_t row) { return leaf[row]; });
    return total(hessians) / before;
  }

  Buffer<double> row_weights() override { return statistics().row_weights(rows_); }

 private:
  enum Part { hessians, gradients, sizes };

  Statistics statistics() const {
    Statistics result;
    result.type = &gradient_statistic();
    result.channels = 2 * outputs_;
    result.outputs = outputs_;
    result.values = values_.data();
    result.rows = rows_.all();
    result.l2 = rows_.copies().weight;  // so a leaf of a few rows takes a short step
    result.unit = unit_;
    result.totals = totals_;
    return result;
  }

  double total(Part part) const {
    const auto first = totals_.begin() + part * outputs_;
    return std::accumulate(first, first + outputs_, 0.0) / unit_;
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
    if (outputs_ == 1) return {logs[1]};
    return logs;
  }

  void vote(const LeafSums& sums, Ragged& votes) const {
    const auto newton = [&](std::size_t k) {
      return std::clamp(sums.value(k), -largest_step_, largest_step_);
    };
    if (outputs_ == 1) return add_entry(votes, 0, newton(0) / 2);
    double centre = 0;
    for (std::size_t k = 0; k < outputs_; ++k) centre += newton(k) / outputs_;
    for (std::size_t k = 0; k < outputs_; ++k)
      add_entry(votes, k, (outputs_ - 1.0) / outputs_ * (newton(k) - centre));
  }

  // What each leaf's votes multiply the odds by: for the rows of each of two classes, or else for
  // each class's probability.
  void set_factors(std::span<const double> votes, double weight) {
    factors_.clear();
    for (; !votes.empty(); votes = votes.subspan(outputs_)) {
      const std::span<const double> own = votes.first(outputs_);
      if (outputs_ == 1) {
        for (const double sign : {2, -2}) factors_.push_back(exp_of(sign * weight * own[0]));
      } else {
        const double top = std::ranges::max(own);
        for (const double one : own) factors_.push_back(exp_of(weight * (one - top)));
      }
    }
  }

  // Multiplies the odds by the factors of leaf_of(row), and renews the gradients and hessians.
  template <class LeafOf>
  void step(LeafOf leaf_of) {
    const std::size_t channels = 3 * outputs_, pitch = channels + 16, batch = 512 / outputs_ + 1;
    std::vector<std::int64_t> parts(pool_.size() * pitch);
    const std::size_t piece = rows_.size() / pool_.size() + 1;
    pool_.run_ranges(
        rows_.size(), piece, 1.0 * odds_.size(), [&](auto begin, auto end, int thread) {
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
            kernels<LogitKernels>().step({last - begin, outputs_, own, &weights_[begin],
                                          factors.data(), &odds_[begin * outputs_],
                                          &values_[2 * begin * outputs_], unit_,
                                          &parts[thread * pitch]});
          }
        });
    totals_.assign(channels, 0);
    for (int thread = 0; thread < pool_.size(); ++thread) {
      for (std::size_t k = 0; k < channels; ++k) totals_[k] += parts[thread * pitch + k];
    }
    rows_.problem.communicator.sum(totals_);
  }

  const std::size_t outputs_;
  const double largest_step_;  // before the learning rate
  const Buffer<double> weights_;
  const double unit_;
  std::vector<double> intercept_, factors_;
  Buffer<double> odds_, values_;  // see LogitRows
  std::vector<std::int64_t> totals_;
};

}  // namespace

std::unique_ptr<Rule> make_logit(const RuleSetting& setting) {
  return std::make_unique<Logit>(setting);
}

}  // namespace adaboost

// AdaBoost.MR (Schapire, Singer 1999) and M2 (Freund, Schapire 1996): rank own labels first.
//
// Both weigh pairs of a row's own label and another. The weights factor, so it is enough to keep,
// per row and label, half the weight of all pairs that the label is in. With one label a row the
// two algorithms differ only in how they write their votes. The error is the pseudo-loss.
#include <cmath>

#include "boosting/label_weights.hpp"
#include "boosting/row_weights.hpp"
#include "boosting/rule.hpp"
#include "kernels/common/elementary.hpp"

namespace adaboost {

namespace {

// Beyond this the lesser weights fall under the floor anyway, and the factors could overflow.
constexpr double largest_alpha = 600;

class PairWeights final : public LabelWeights {
 public:
  PairWeights(const TrainingRows& rows, ThreadPool& pool)
      : LabelWeights(
            rows,
            [labels = rows.problem.outputs()](std::size_t own) {
              return own == 0 || own == labels ? Shares{0, 0}
                                               : Shares{0.5 / own, 0.5 / (labels - own)};
            },
            fine_floor, pool) {}

  // A pair changes by half of each of its labels' exponents. So a label changes by its own factor,
  // times the mean factor of its partners.
  double reweight(LeafAssignment& assignment, std::span<double> exponents) override {
    const double alpha = std::abs(exponents[0]), limited = std::min(alpha, largest_alpha);
    const double larger = exp_of(limited / 2), smaller = 1 / larger;
    for (double& exponent : exponents) exponent = exponent > 0 ? larger : smaller;
    const auto change = [labels = channels / 2](double* weights, const double* factors,
                                                double scale) {
      double own_before = 0, own_after = 0, other_before = 0, other_after = 0;
      for (std::size_t k = 0; k < labels; ++k) {
        const double own = std::max(weights[k] * scale, 0.0),
                     other = std::max(-weights[k] * scale, 0.0);
        const double own_now = own * factors[labels + k], other_now = other * factors[k];
        own_before += own, own_after += own_now;
        other_before += other, other_after += other_now;
        weights[k] = own_now - other_now;
      }
      if (own_before == 0) return;
      const double for_own = other_after / other_before, for_other = own_after / own_before;
      for (double& weight : std::span(weights, labels)) weight *= weight > 0 ? for_own : for_other;
    };
    const double z = change_rows(assignment, exponents, smaller * smaller, change);
    return unshift(z, z > 1 ? alpha - limited : 0);
  }
};

std::unique_ptr<Weights> initial_weights(const TrainingRows& rows, ThreadPool& pool) {
  if (rows.problem.is_binary()) return std::make_unique<RowWeights>(rows, fine_floor, pool);
  return std::make_unique<PairWeights>(rows, pool);
}

class Ranking final : public TableRule {
 public:
  Ranking(const RuleSetting& setting, double alpha_per_weight, double implausible)
      : TableRule(setting, alpha_per_weight, initial_weights(setting.rows, setting.pool)),
        implausible_(implausible) {}

  TrainingTarget target(Key) override {
    return {weights_->statistics(), Criterion::error, [this](const LeafSums& sums, Ragged& votes) {
              for (std::size_t label = 0, labels = weights_->channels / 2; label < labels;
                   ++label) {
                const double negative = sums.of(label), positive = sums.of(labels + label);
                const bool plausible = positive - negative > tie * (positive + negative);
                add_entry(votes, label, plausible ? 1 : implausible_);
              }
            }};
  }

  double weight_per_log_odds() const override { return 0.5 / alpha_per_weight; }

 private:
  void mistakes(std::span<const double> votes, std::span<double> wrong) const override {
    label_mistakes(votes, 0, wrong);
  }

  void exponents(std::span<const double> votes, double weight,
                 std::span<double> logs) const override {
    const double alpha = weight * alpha_per_weight;
    mistakes(votes, logs);
    for (double& entry : logs) entry = entry > 0 ? alpha : -alpha;
  }

  const double implausible_;  // a leaf's vote for a label that its rows mostly lack
};

}  // namespace

std::unique_ptr<Rule> make_mr(const RuleSetting& setting) {
  return std::make_unique<Ranking>(setting, 1, -1);
}

// M2 votes 0 or 1, which is half of MR's range, so its weights are twice as large. Two classes have
// a single score, whose sign must name one of them.
std::unique_ptr<Rule> make_m2(const RuleSetting& setting) {
  return std::make_unique<Ranking>(setting, 0.5, setting.rows.problem.is_binary() ? -1 : 0);
}

}  // namespace adaboost

// Discrete AdaBoost: SAMME (Zhu, Zou, Rosset, Hastie 2009) and M1 (Freund, Schapire 1996).
//
// With two classes both are the original algorithm. With more, a SAMME member must beat guessing
// among all of them, and an M1 member must still be right on half of the weight.
#include "boosting/row_weights.hpp"
#include "boosting/rule.hpp"

namespace adaboost {

namespace {

class Samme final : public TableRule {
 public:
  Samme(const RuleSetting& setting, std::size_t choices)
      : TableRule(setting, 0.5,
                  std::make_unique<RowWeights>(setting.rows, coarse_floor, setting.pool)),
        choices_(static_cast<double>(choices)) {}

  TrainingTarget target(Key) override { return TrainingTarget::plain(weights_->statistics()); }
  double choices() const override { return choices_; }

 private:
  void mistakes(std::span<const double> votes, std::span<double> wrong) const override {
    class_mistakes(votes, 0, wrong);
  }

  void exponents(std::span<const double> votes, double weight,
                 std::span<double> logs) const override {
    const double alpha = weight / 2;
    std::ranges::fill(logs, alpha);
    logs[top_class(votes)] = -alpha;
  }

  const double choices_;
};

}  // namespace

std::unique_ptr<Rule> make_samme(const RuleSetting& setting) {
  return std::make_unique<Samme>(setting, setting.rows.class_count());
}

std::unique_ptr<Rule> make_m1(const RuleSetting& setting) {
  return std::make_unique<Samme>(setting, 2);
}

}  // namespace adaboost

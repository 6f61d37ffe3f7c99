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
  explicit Samme(const Setting& setting)
      : TableRule(setting, Say::in_weight, 0.5,
                  std::make_unique<RowWeights>(setting.rows, coarse_floor, setting.pool)),
        is_m1_(setting.options.algorithm == BoostOptions::Algorithm::m1) {}

  TrainingTarget target(Key) override { return TrainingTarget::plain(weights_->statistics()); }
  double choices() const override { return is_m1_ ? 2 : static_cast<double>(rows_.class_count()); }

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

  bool is_m1_;
};

}  // namespace

std::unique_ptr<Rule> make_samme(const Rule::Setting& setting) {
  return std::make_unique<Samme>(setting);
}

}  // namespace adaboost

// Gentle AdaBoost (Friedman, Hastie, Tibshirani 2000): MH with Newton steps for votes.
#include "boosting/rules/mh.hpp"

namespace adaboost {

namespace {

class Gentle final : public MH {
 public:
  // For targets of -1 and +1, Gini is half the weighted squared error.
  explicit Gentle(const RuleSetting& setting) : MH(setting, Criterion::gini) {}

 private:
  // The weighted mean of those targets.
  double vote(double negative, double positive) const override {
    return positive == negative ? 0 : (positive - negative) / (positive + negative);
  }
};

}  // namespace

std::unique_ptr<Rule> make_gentle(const RuleSetting& setting) {
  return std::make_unique<Gentle>(setting);
}

}  // namespace adaboost

// Real AdaBoost and AdaBoost.MH (Schapire, Singer 1999): a yes-or-no question per class or label.
#pragma once

#include "boosting/rule.hpp"

namespace adaboost {

class MH : public TableRule {
 public:
  MH(const RuleSetting& setting, Criterion criterion);
  TrainingTarget target(Key key) final;

 private:
  // A leaf's vote on a label, given the weights W- and W+ of its rows without and with it.
  virtual double vote(double negative, double positive) const = 0;
  void mistakes(std::span<const double> votes, std::span<double> wrong) const final;
  void exponents(std::span<const double> votes, double weight, std::span<double> logs) const final;

  Criterion criterion_;
};

}  // namespace adaboost

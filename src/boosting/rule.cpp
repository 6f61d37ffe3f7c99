#include "boosting/rule.hpp"

namespace adaboost {

double TableRule::error(LeafAssignment& assignment) {
  const std::size_t channels = weights_->channels;
  const double* sums = weights_->sums(assignment).data();
  const std::span<double> wrong(room(table_, channels), channels);
  double error = 0;
  for (std::size_t leaf = 0; leaf < assignment.leaves(); ++leaf, sums += channels) {
    mistakes(assignment.votes_of(leaf), wrong);
    error += std::inner_product(wrong.begin(), wrong.end(), sums, 0.0);
  }
  return error;
}

double TableRule::reweight(LeafAssignment& assignment, double weight) {
  const std::size_t channels = weights_->channels;
  table_.resize(assignment.leaves() * channels);
  for (std::size_t leaf = 0; leaf < assignment.leaves(); ++leaf) {
    exponents(assignment.votes_of(leaf), weight, {&table_[leaf * channels], channels});
  }
  return weights_->reweight(assignment, table_);
}

void class_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong) {
  std::ranges::fill(wrong, 1);
  wrong[top_class(votes, tolerance)] = 0;
}

void label_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong) {
  for (std::size_t label = 0; label < votes.size(); ++label) {
    wrong[label] = votes[label] > tolerance;
    wrong[votes.size() + label] = 1 - wrong[label];
  }
}

std::unique_ptr<Rule> make_rule(const Rule::Setting& setting) {
  using enum BoostOptions::Algorithm;
  const BoostOptions::Algorithm algorithm = setting.options.algorithm;
  const Problem::Task task = setting.rows.problem.task;
  const bool needs_classes =
      algorithm == samme || algorithm == m1 || algorithm == samme_r || algorithm == logit;
  if ((algorithm == r2) != (task == Problem::Task::targets) ||
      (needs_classes && task != Problem::Task::classes)) {
    throw std::invalid_argument("The algorithm cannot learn this kind of target.");
  }
  if (algorithm == samme || algorithm == m1) return make_samme(setting);
  if (algorithm == samme_r) return make_samme_r(setting);
  if (algorithm == mh) return make_mh(setting);
  if (algorithm == gentle) return make_gentle(setting);
  if (algorithm == logit) return make_logit(setting);
  return algorithm == r2 ? make_r2(setting) : make_ranking(setting);
}

}  // namespace adaboost

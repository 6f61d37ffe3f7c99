#include "boosting/rule.hpp"

#include <string>

namespace adaboost {

bool Rule::is_chance(double error, const LeafAssignment& assignment) const {
  if (is_discrete()) return error >= 1 - 1 / choices() - chance;
  return std::ranges::all_of(assignment.votes,
                             [](double vote) { return std::abs(vote) <= chance; });
}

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

std::unique_ptr<Rule> make_rule(const RuleSetting& setting) {
  const Algorithm& algorithm = setting.options.algorithm;
  const Problem& problem = setting.rows.problem;
  const std::string name(algorithm.name);
  if (std::ranges::count(algorithm.tasks, problem.task) == 0) {
    throw std::invalid_argument("The algorithm " + name + " cannot learn this kind of target.");
  }
  if (!algorithm.is_distributable) problem.communicator.require_one_worker("the algorithm " + name);
  return algorithm.make(setting);
}

}  // namespace adaboost

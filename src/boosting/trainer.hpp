// Finding a round's weak hypothesis: each learner is trained, and the one of least error is taken.
#pragma once

#include <deque>

#include "boosting/rule.hpp"
#include "learners/learner.hpp"

namespace adaboost {

struct Hypothesis {
  Members* member;
  LeafAssignment* assignment;
  double error;
  bool is_chance;  // no better than guessing
};

class Trainer {
 public:
  Trainer(const Rule::Setting& setting, Rule& rule, std::span<const LearnerOptions> learners,
          const RunOptions& run);

  // It holds until the next call.
  Hypothesis train(std::size_t round);

 private:
  TrainingTarget target(Key key);
  bool is_chance(double error, const LeafAssignment& assignment) const;

  const Rule::Setting setting_;
  Rule& rule_;
  const Key seed_;
  bool is_random_;
  Learners learners_;
  std::deque<LeafAssignment> assignment_;
  std::vector<Hypothesis> candidates_;
  Sample sample_;
  Buffer<double> factors_;
};

}  // namespace adaboost

// Finding a round's member: each learner is trained, and the one of least error is taken.
#pragma once

#include <deque>

#include "boosting/rule.hpp"
#include "learners/learner.hpp"

namespace adaboost {

// A member that one of the learners has trained.
struct Candidate {
  Members* member;
  LeafAssignment* assignment;
  double error;
  bool is_chance;  // no better than guessing
};

class Trainer {
 public:
  Trainer(const RuleSetting& setting, Rule& rule, std::span<const LearnerOptions> learners,
          const RunOptions& run);

  // What it returns holds until the next call.
  Candidate train(std::size_t round);

 private:
  TrainingTarget target(Key key);

  const RuleSetting setting_;
  Rule& rule_;
  const Key seed_;
  const bool is_random_;  // another attempt at a round may give another member
  Learners learners_;
  std::deque<LeafAssignment> assignments_;  // per learner
  std::vector<Candidate> candidates_;
  Sample sample_;
  Buffer<double> factors_;  // per row, how many it stands for in the round's sample
};

}  // namespace adaboost

// Taking a rule through the rounds of members that exist already.
#pragma once

#include "boosting/rule.hpp"

namespace adaboost {

class Replay {
 public:
  enum class Start { intercept_of_members, best_constant };

  Replay(const TrainingRows& rows, Rule& rule, const Members& members,
         Start start = Start::intercept_of_members);

  bool is_done() const { return cursor_.member == members_.size(); }
  // Begins the next member's round, and sets `member` and `assignment`.
  void begin_round(ThreadPool& pool);
  void reweight() { rule_.reweight(assignment, member.model.weight[0]); }
  // Per row of the caller's, adding up to 1.
  Buffer<double> row_weights();

  Members member;
  LeafAssignment assignment;

 private:
  const TrainingRows& rows_;
  Rule& rule_;
  const Members& members_;
  Members::Cursor cursor_;
};

}  // namespace adaboost

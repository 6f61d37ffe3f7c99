#include "boosting/replay.hpp"

namespace adaboost {

Replay::Replay(const TrainingRows& rows, Rule& rule, const Members& members, Start start)
    : member(rows.problem), assignment(rows), rows_(rows), rule_(rule), members_(members) {
  const Model& model = members.model;
  if (members.size() > 0 &&
      (model.outputs != member.model.outputs || model.levels.size() != member.model.levels.size() ||
       std::ranges::count(model.kind, python_member) != std::ssize(members.python_members))) {
    throw std::invalid_argument("The model does not fit these features and classes.");
  }
  member.model.levels = model.levels;
  if (members.size() > 0 && start == Start::intercept_of_members) rule.start_from(model.intercept);
}

void Replay::begin_round(ThreadPool& pool) {
  pool.check();
  member.clear();
  member.append(members_, cursor_);
  rule_.begin_round();
  assignment.of_member(member, pool);
}

Buffer<double> Replay::row_weights() {
  Buffer<double> weights = rule_.row_weights();
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return rows_.scatter(weights);
}

}  // namespace adaboost

#include "boosting/newton/refit.hpp"

#include "boosting/newton/newton_rule.hpp"
#include "boosting/replay.hpp"

namespace adaboost {

namespace {

void write_row_counts(std::span<const std::int64_t> of_leaves, Trees& tree) {
  for (std::size_t node = tree.feature.size(), leaf = of_leaves.size(); node-- > 0;) {
    const std::int32_t right = tree.right[node];
    tree.rows[node] = right < 0 ? of_leaves[--leaf] : tree.rows[node + 1] + tree.rows[right];
  }
}

}  // namespace

Members refit(const Problem& problem, const BoostOptions& options, const Members& members,
              ThreadPool& pool) {
  const TrainingRows rows(problem);
  const std::unique_ptr<Rule> made = make_rule({rows, options, pool});
  auto* rule = dynamic_cast<NewtonRule*>(made.get());
  if (!rule ||
      std::ranges::count(members.model.kind, tree_member) != std::ssize(members.model.kind))
    throw std::invalid_argument("Only trees that take Newton steps can be refitted.");

  Members result(problem);
  std::ranges::copy(rule->intercept(), result.model.intercept.begin());
  Replay replay(rows, *rule, members, Replay::Start::best_constant);
  if (members.size() == 0) return result;
  result.model.levels = members.model.levels;
  replay.assignment.prepare(members.model, pool);
  while (!replay.is_done()) {
    replay.begin_round(pool);
    Trees& tree = replay.member.model.trees;
    write_row_counts(rule->fit_leaves(tree, replay.assignment), tree);
    write_votes(replay.assignment, problem.is_regression(), tree);
    result.append(replay.member);
    replay.reweight();
  }
  return result;
}

}  // namespace adaboost

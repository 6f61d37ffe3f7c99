#include "boosting/boost.hpp"

#include "boosting/ensemble.hpp"
#include "boosting/replay.hpp"
#include "boosting/trainer.hpp"
#include "kernels/elementary.hpp"

namespace adaboost {

namespace {

// A perfect member outweighs all earlier ones together.
double member_weight(const Rule& rule, double rate, double error, double earlier) {
  if (rule.say == Rule::Say::in_votes) return rate;
  if (error == 0) return 1 + earlier;
  const double log_odds = log_of((1 - error) / error) + log_of(rule.choices() - 1);
  return rate * rule.weight_per_log_odds() * log_odds;
}

std::optional<Stop> reason_to_stop(const Rule& rule, double error, const Ensemble& ensemble) {
  if (error == 0 && rule.ends_if_perfect(ensemble.size() == 1)) return Stop::perfect;
  if (ensemble.has_reached_target()) return Stop::target;
  return std::nullopt;
}

}  // namespace

Boosted boost(const Problem& problem, std::span<const LearnerOptions> learners,
              const BoostOptions& options, const RunOptions& run, const Members& earlier,
              const Problem* validation, Team& team, const Watcher& watch) {
  const TrainingRows rows(problem);
  const Rule::Setting setting{rows, options, team};
  const std::unique_ptr<Rule> rule = make_rule(setting);

  Replay replay(rows, *rule, earlier);
  Ensemble ensemble(rows, options, validation, rule->intercept(), earlier.size(),
                    !earlier.outside.empty() || std::ranges::any_of(learners, is_outside));
  std::optional<Trainer> trainer(std::in_place, setting, *rule, learners, run);

  std::optional<Stop> stop;
  for (; replay.next(team); replay.reweight()) {
    ensemble.add(replay.member, replay.answers, team);
    if (ensemble.size() == earlier.size())
      stop = reason_to_stop(*rule, rule->error(replay.answers), ensemble);
  }

  Boosted result;
  while (!stop && ensemble.size() < run.n_estimators) {
    rule->begin_round();
    const auto [member, answers, error, is_chance] = trainer->train(ensemble.size());
    double& weight = member->model.weight[0];
    double z = 1;
    if (is_chance) {
      stop = Stop::chance;
      // A poor regressor still beats having none.
      if (problem.task != Problem::Task::targets || ensemble.size() > 0) break;
    } else {
      weight = member_weight(*rule, options.learning_rate, error, ensemble.total_weight());
      z = rule->reweight(*answers, weight);
    }
    result.error.push_back(error);
    result.alpha.push_back(weight * rule->alpha_per_weight);
    // A perfect member's alpha is infinite in theory, which makes Z zero.
    result.z.push_back(error == 0 && rule->say == Rule::Say::in_weight ? 0 : z);
    ensemble.add(*member, *answers, team);

    if (!stop) stop = reason_to_stop(*rule, error, ensemble);
    if (!stop && ensemble.is_out_of_patience()) stop = Stop::early;
    if (run.progress) run.progress(ensemble.size());
    if (watch && !stop && ensemble.size() < run.n_estimators)
      watch([&](std::size_t first) { return ensemble.settled(result, first); });
    team.check();
  }
  trainer.reset();
  result.stop = stop.value_or(Stop::n_estimators);
  ensemble.conclude(result, team);
  return result;
}

}  // namespace adaboost

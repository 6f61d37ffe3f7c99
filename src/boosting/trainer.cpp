#include "boosting/trainer.hpp"

#include "data/sampling.hpp"

namespace adaboost {

namespace {
// The draws that a random learner gets before its round counts as useless.
constexpr std::size_t attempts = 5;
}  // namespace

Trainer::Trainer(const RuleSetting& setting, Rule& rule, std::span<const LearnerOptions> learners,
                 const RunOptions& run)
    : setting_(setting),
      rule_(rule),
      seed_(run.seed),
      is_random_(setting.options.is_sampled() || setting.options.algorithm.draws_rows ||
                 std::ranges::any_of(learners, is_random)),
      sample_(setting.rows) {
  const Problem& problem = setting.rows.problem;
  // Each worker would draw from its own shard, which is another sample than one of all rows.
  if (setting.options.is_sampled()) problem.communicator.require_one_worker("samples of the rows");
  const Channels channels = setting.options.algorithm.channels(problem);
  if (channels.by_label && !std::ranges::all_of(learners, is_tree)) {
    throw std::invalid_argument("This algorithm needs stumps or trees.");
  }
  const Workload workload{run.max_bins, channels.count, channels.by_label};
  learners_ = make_learners(setting.rows, learners, workload, setting.pool);
  while (assignments_.size() < learners.size()) assignments_.emplace_back(setting.rows);
}

// In a sample, a row stands for as many of its class as were left out for it.
TrainingTarget Trainer::target(Key key) {
  TrainingTarget target = rule_.target(key);
  const BoostOptions& options = setting_.options;
  if (!options.is_sampled()) return target;
  const std::vector<Row>& starts = setting_.rows.class_start;
  std::size_t smallest = setting_.rows.size();
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    if (starts[k + 1] > starts[k])
      smallest = std::min<std::size_t>(smallest, starts[k + 1] - starts[k]);
  }
  factors_.assign(setting_.rows.size(), 0);
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    const std::size_t size = starts[k + 1] - starts[k];
    if (size == 0) continue;
    const double share = std::clamp(options.subsample * size + 0.5, 1.0, 1.0 * size);
    const std::size_t count = options.undersample ? smallest : static_cast<std::size_t>(share);
    for (const Row row : take(derive(key, k), count, size))
      factors_[starts[k] + row] = 1.0 * size / count;
  }
  // A sample may hold only rows that the rule gives no weight. The round then uses all rows.
  const Statistics sampled = sample_.scaled(target.statistics, factors_);
  if (sampled.rows.size > 0) target.statistics = sampled;
  return target;
}

Candidate Trainer::train(std::size_t round) {
  for (std::size_t attempt = 0; attempt < (is_random_ ? attempts : 1); ++attempt) {
    const RoundKeys keys(seed_, round, attempt);
    TrainingTarget current = target(keys.rows());
    current.is_last_attempt = attempt + 1 == attempts;
    candidates_.clear();
    for (std::size_t source = 0; source < learners_.size(); ++source) {
      Learner& learner = *learners_[source];
      LeafAssignment& assignment = assignments_[source];
      learner.train(current, keys.learner(source), setting_.pool);
      learner.assign_leaves(assignment, setting_.pool);
      // The learner's sums cover only the sample, and the error is that on all rows.
      if (setting_.options.is_sampled()) assignment.sums.clear();
      const double error = rule_.error(assignment);
      candidates_.push_back(
          {&learner.member, &assignment, error, rule_.is_chance(error, assignment)});
    }
    if (std::ranges::all_of(candidates_, &Candidate::is_chance)) continue;
    std::erase_if(candidates_, [](const Candidate& one) { return one.is_chance; });
    break;
  }
  // The first of the tied candidates wins. The negation finds one even if an error is NaN.
  const double least = std::ranges::min(candidates_, {}, &Candidate::error).error;
  return *std::ranges::find_if(candidates_,
                               [&](const auto& one) { return !(one.error > least + tie); });
}

}  // namespace adaboost

#include "boosting/ensemble.hpp"

namespace adaboost {

Ensemble::Ensemble(const RuleSetting& setting, const RunOptions& run, const Problem* validation,
                   std::span<const double> intercept, std::size_t earlier, bool has_python)
    : rows_(setting.rows), options_(setting.options), earlier_(earlier), members_(rows_.problem) {
  std::ranges::copy(intercept, members_.model.intercept.begin());
  if (!rows_.problem.is_regression() && (has_python || options_.target_train_error)) {
    scores_.emplace(rows_, intercept);
  }
  if (validation) validation_.emplace(*validation, options_, run, intercept, setting.pool);
}

void Ensemble::add(const Members& member, LeafAssignment& assignment, ThreadPool& pool) {
  members_.append(member);
  total_weight_ += member.model.weight[0];
  if (scores_) scores_->add(assignment, member.model.weight[0], pool);
  if (!validation_) return;
  const bool is_best = validation_->add(member, pool);
  if (options_.patience && (is_best || size() == earlier_)) {
    validation_->held_out->mark();
    if (scores_) scores_->mark();
  }
}

bool Ensemble::has_reached_target() const {
  return scores_ && options_.target_train_error &&
         scores_->error() <= *options_.target_train_error + tie;
}

bool Ensemble::is_out_of_patience() const {
  return validation_ && options_.patience &&
         size() - validation_->gainful_rounds >= *options_.patience;
}

std::size_t Ensemble::rounds_to_keep() const {
  return validation_ && options_.patience ? std::max(validation_->best_rounds, earlier_) : size();
}

Boosted Ensemble::settled(const Boosted& history, std::size_t first) const {
  const std::size_t kept = rounds_to_keep();
  Boosted part;
  part.members = members_.slice(earlier_ + first, kept);
  for (const auto field : {&Boosted::error, &Boosted::alpha, &Boosted::z}) {
    const auto all = (history.*field).begin();
    (part.*field).assign(all + first, all + (kept - earlier_));
  }
  return part;
}

void Ensemble::conclude(Boosted& result, const TrialFit& trial_fit, ThreadPool& pool) {
  const std::size_t kept = rounds_to_keep();
  if (kept < size()) {
    result.stop = Stop::early;
    validation_->held_out->rewind();
    if (scores_ && kept > 0) scores_->rewind();
  }
  for (auto* history : {&result.error, &result.alpha, &result.z}) history->resize(kept - earlier_);
  if (validation_) result.validation_loss = validation_->losses;
  if (options_.algorithm.minimises_loss) {
    if (validation_) result.validation_scores = validation_->held_out->predictions();
  } else if (!rows_.problem.is_regression()) {
    conclude_classifier(result, trial_fit, pool);
  }
  result.members =
      earlier_ == 0 && kept == size() ? std::move(members_) : members_.slice(earlier_, kept);
}

// Finds the zero of a ranking, the training error and the scale of the probabilities.
void Ensemble::conclude_classifier(Boosted& result, const TrialFit& trial_fit, ThreadPool& pool) {
  const std::size_t kept = rounds_to_keep();
  if (!scores_) scores_.emplace(rows_, members_.model.intercept).add(members_, kept, pool);
  const std::optional<double> offset =
      scores_->centre_ranking(options_.algorithm, rows_.problem.weights, pool);
  if (offset) std::ranges::fill(members_.model.intercept, *offset);
  result.train_error = scores_->error();
  if (!options_.calibrated || kept == 0) return;
  result.scale = validation_ ? validation_->held_out->best_scale(offset.value_or(0), pool)
                             : honest_scale(rows_, members_.model, scores_->values,
                                            result.stop == Stop::perfect, trial_fit, pool);
}

}  // namespace adaboost

// The members so far, what they make of the training and validation rows, and when to stop.
#pragma once

#include "boosting/boost.hpp"
#include "boosting/probabilities.hpp"
#include "boosting/rule.hpp"
#include "boosting/validation.hpp"

namespace adaboost {

class Ensemble {
 public:
  // The first `earlier` members are kept, whatever their validation loss. Python members are slow
  // to predict with, so with them the training rows' scores are kept up as members arrive.
  Ensemble(const RuleSetting& setting, const RunOptions& run, const Problem* validation,
           std::span<const double> intercept, std::size_t earlier, bool has_python);

  std::size_t size() const { return members_.size(); }
  const Members& members() const { return members_; }
  double total_weight() const { return total_weight_; }
  void add(const Members& member, LeafAssignment& assignment, ThreadPool& pool);
  bool has_reached_target() const;
  bool is_out_of_patience() const;
  // See SettledRounds.
  Boosted settled(const Boosted& history, std::size_t first) const;
  // Drops the rounds after the best, and fits the scale of the probabilities.
  void conclude(Boosted& result, const TrialFit& trial_fit, ThreadPool& pool);

 private:
  std::size_t rounds_to_keep() const;
  void conclude_classifier(Boosted& result, const TrialFit& trial_fit, ThreadPool& pool);

  const TrainingRows& rows_;
  const BoostOptions& options_;
  const std::size_t earlier_;
  Members members_;
  double total_weight_ = 0;
  std::optional<Scores> scores_;  // of the training rows; made at the end unless needed sooner
  std::optional<Validation> validation_;
};

}  // namespace adaboost

// A rule is a boosting algorithm's way to weigh rows and members. Each has its file in rules/, and
// docs/formulas.md maps each formula to its function.
#pragma once

#include <cfloat>
#include <memory>

#include "boosting/options.hpp"
#include "boosting/weights.hpp"
#include "learners/training_target.hpp"
#include "platform/random.hpp"

namespace adaboost {

// An error this close to guessing, or a vote this close to 0, counts as no information.
constexpr double chance = 1e-10;
// The least share of the total that a weight keeps. The coarse floor is scikit-learn's, for the
// algorithms that it has too. The fine one only keeps a weight from reaching 0.
constexpr double coarse_floor = DBL_EPSILON;
constexpr double fine_floor = 1e-200;

// What a rule works with. All three must outlive it.
struct RuleSetting {
  const TrainingRows& rows;
  const BoostOptions& options;
  ThreadPool& pool;
};

// Holds the distribution D, and moves it each round. The loop calls `begin_round`, then `target`
// and `error` for each attempt, then `finish` and `reweight`. A replayed round has only `reweight`,
// and perhaps `error`.
class Rule {
 public:
  Rule(const RuleSetting& setting, double alpha_per_weight)
      : alpha_per_weight(alpha_per_weight),
        rows_(setting.rows),
        pool_(setting.pool),
        voting_(setting.options.algorithm.voting) {}
  virtual ~Rule() = default;

  // The scores before any member has voted, per output; none stands for zeros. A rule that has them
  // starts from the best constant, unless it is to go on from a model's.
  virtual std::span<const double> intercept() const { return {}; }
  virtual void start_from(std::span<const double> /*intercept*/) {}

  bool is_discrete() const { return voting_ == Voting::discrete; }

  virtual void begin_round() = 0;
  // What this round's weak learner is trained on.
  virtual TrainingTarget target(Key key) = 0;
  // The weighted error e.
  virtual double error(LeafAssignment& assignment) = 0;
  // Whether a member is no better than guessing.
  virtual bool is_chance(double error, const LeafAssignment& assignment) const;
  // The last changes to the member that the round has chosen, and to its assignment's votes.
  virtual void finish(Members& /*member*/, LeafAssignment& /*assignment*/) {}
  // Whether a member without error leaves nothing to mend. After the first round, right signs of a
  // confidence-rated one need not outvote the others.
  virtual bool ends_if_perfect(bool is_first) const { return is_discrete() || is_first; }
  // D <- D exp(exponents) / Z. Returns Z.
  virtual double reweight(LeafAssignment& assignment, double weight) = 0;
  // D per row, on any scale.
  virtual Buffer<double> row_weights() = 0;
  // Discrete rules only: a member must beat a guess among this many choices.
  virtual double choices() const { return 2; }
  // Discrete rules only: a member's weight over the log odds of its being right.
  virtual double weight_per_log_odds() const { return 1; }

  const double alpha_per_weight;  // the textbook's alpha over the weight stored in the model

 protected:
  const TrainingRows& rows_;
  ThreadPool& pool_;

 private:
  const Voting voting_;
};

// A rule under which all weights of one leaf and channel fare alike.
class TableRule : public Rule {
 public:
  TableRule(const RuleSetting& setting, double alpha_per_weight, std::unique_ptr<Weights> weights)
      : Rule(setting, alpha_per_weight), weights_(std::move(weights)) {}

  void begin_round() final { weights_->raise_to_floor(); }
  double error(LeafAssignment& assignment) final;
  double reweight(LeafAssignment& assignment, double weight) final;
  Buffer<double> row_weights() final { return weights_->statistics().row_weights(rows_); }

 protected:
  // For a leaf with these votes, per channel: 1 if it is wrong and otherwise 0.
  virtual void mistakes(std::span<const double> votes, std::span<double> wrong) const = 0;
  // For the same, the logarithm of the factor by which the weights change.
  virtual void exponents(std::span<const double> votes, double weight,
                         std::span<double> logs) const = 0;

  std::unique_ptr<Weights> weights_;

 private:
  Buffer<double> table_;
};

// Mistakes where a vote names a class, and where each is a yes or no to a label.
void class_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong);
void label_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong);

// The rule of the options' algorithm, before its first round. Throws std::invalid_argument if that
// cannot learn this kind of target, or cannot do so on several workers.
std::unique_ptr<Rule> make_rule(const RuleSetting& setting);

}  // namespace adaboost

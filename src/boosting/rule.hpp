// What the boosting loop asks of an algorithm. docs/formulas.md maps each formula to its function.
#pragma once

#include <cfloat>
#include <memory>

#include "boosting/options.hpp"
#include "boosting/weights.hpp"
#include "learners/training_target.hpp"
#include "platform/random.hpp"

namespace adaboost {

// An error this close to guessing, or a vote this close to 0, says nothing.
constexpr double chance = 1e-10;
// The least share of the total that a weight keeps: scikit-learn's, and one that only averts 0.
constexpr double coarse_floor = DBL_EPSILON;
constexpr double fine_floor = 1e-200;

// Holds the distribution D, and moves it each round.
class Rule {
 public:
  // Where the say of a member lies.
  enum class Say {
    in_weight,  // found from its error
    in_votes,   // confidence-rated: its weight is the learning rate
  };
  struct Setting {
    const TrainingRows& rows;
    const BoostOptions& options;
    ThreadPool& pool;
  };

  Rule(const Setting& setting, Say say, double alpha_per_weight)
      : say(say), alpha_per_weight(alpha_per_weight), rows_(setting.rows), pool_(setting.pool) {}
  virtual ~Rule() = default;

  // The scores before any member has voted, per output; none stands for zeros. A rule that has them
  // starts from the best constant, unless it is to go on from a model's.
  virtual std::span<const double> intercept() const { return {}; }
  virtual void start_from(std::span<const double> /*intercept*/) {}

  virtual void begin_round() = 0;
  // What this round's weak learner is trained on.
  virtual TrainingTarget target(Key key) = 0;
  // The weighted error e.
  virtual double error(LeafAssignment& assignment) = 0;
  // Whether a member without error leaves nothing to mend. After the first round, right signs of a
  // confidence-rated one need not outvote the others.
  virtual bool ends_if_perfect(bool is_first) const { return say == Say::in_weight || is_first; }
  // D <- D exp(exponents) / Z. Returns Z.
  virtual double reweight(LeafAssignment& assignment, double weight) = 0;
  // D per row, on any scale.
  virtual Buffer<double> row_weights() = 0;
  // For Say::in_weight: among how many answers guessing chooses, and the weight for given log odds.
  virtual double choices() const { return 2; }
  virtual double weight_per_log_odds() const { return 1; }

  const Say say;
  const double alpha_per_weight;  // the textbook's alpha over the weight stored in the model

 protected:
  const TrainingRows& rows_;
  ThreadPool& pool_;
};

// A rule under which all weights of one leaf and channel fare alike.
class TableRule : public Rule {
 public:
  TableRule(const Setting& setting, Say say, double alpha_per_weight,
            std::unique_ptr<Weights> weights)
      : Rule(setting, say, alpha_per_weight), weights_(std::move(weights)) {}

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

// Mistakes where a vote names a class, and where each says yes or no to a label.
void class_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong);
void label_mistakes(std::span<const double> votes, double tolerance, std::span<double> wrong);

// The algorithm that the options name, before its first round. Each has its file in rules/.
std::unique_ptr<Rule> make_rule(const Rule::Setting& setting);
std::unique_ptr<Rule> make_samme(const Rule::Setting& setting);
std::unique_ptr<Rule> make_samme_r(const Rule::Setting& setting);
std::unique_ptr<Rule> make_mh(const Rule::Setting& setting);
std::unique_ptr<Rule> make_gentle(const Rule::Setting& setting);
std::unique_ptr<Rule> make_ranking(const Rule::Setting& setting);
std::unique_ptr<Rule> make_logit(const Rule::Setting& setting);
std::unique_ptr<Rule> make_r2(const Rule::Setting& setting);

}  // namespace adaboost

#include "learners/learner.hpp"

#include "data/sampling.hpp"
#include "learners/perceptron/trainer.hpp"
#include "learners/tree/tree_learner.hpp"

namespace adaboost {

namespace {

class PerceptronLearner final : public Learner {
 public:
  PerceptronLearner(const TrainingRows& rows, std::size_t source, PerceptronOptions options,
                    std::shared_ptr<const PerceptronTrainer> trainer)
      : Learner(rows, source), rows_(rows), options_(options), trainer_(std::move(trainer)) {}

  void train(const Lesson& lesson, Key key, Team& team) override {
    PerceptronFit fit = trainer_->train(lesson.statistics.row_weights(rows_), lesson.features,
                                        options_.max_iter, key, team);
    member.clear();
    member.model.linears = {std::move(fit.coef), std::move(fit.intercept), std::move(fit.fill)};
    member.enter(linear_member, source_);
  }

  std::unique_ptr<Learner> twin() const override {
    return std::make_unique<PerceptronLearner>(*this);
  }

 private:
  const TrainingRows& rows_;
  PerceptronOptions options_;
  std::shared_ptr<const PerceptronTrainer> trainer_;
};

class OutsideLearner final : public Learner {
 public:
  OutsideLearner(const TrainingRows& rows, std::size_t source, const OutsideOptions& options)
      : Learner(rows, source), rows_(rows), options_(options) {}

  void train(const Lesson& lesson, Key key, Team& team) override {
    Buffer<double> weights = lesson.statistics.row_weights(rows_);
    const std::size_t present = lesson.statistics.rows.size;
    if (!lesson.counts && options_.resample) {
      Bootstrap bootstrap;
      bootstrap.set_weights(weights, team);
      bootstrap.draw(derive(key, 0), present, weights, team);
    } else if (!lesson.counts) {
      // Weights that sum to 1 would cripple a regularised learner.
      const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / present;
      for (double& weight : weights) weight /= mean;
    }
    member.clear();
    member.outside.push_back(options_.train(rows_.scatter(weights), key, lesson.features));
    member.enter(outside_member, source_);
  }

  std::unique_ptr<Learner> twin() const override { return std::make_unique<OutsideLearner>(*this); }

 private:
  const TrainingRows& rows_;
  const OutsideOptions& options_;
};

}  // namespace

bool is_random(const LearnerOptions& options) {
  if (const auto* tree = std::get_if<TreeOptions>(&options)) return tree->max_features > 0;
  const auto* outside = std::get_if<OutsideOptions>(&options);
  return !outside || outside->randomised || outside->resample;
}

Learners make_learners(const TrainingRows& rows, std::span<const LearnerOptions> options,
                       const Workload& workload, Team& team) {
  const Problem& problem = rows.problem;
  if (options.empty()) throw std::invalid_argument("There is no learner to train.");
  Learners learners;
  std::vector<std::shared_ptr<TreeData>> tree_data;
  std::shared_ptr<const PerceptronTrainer> trainer;
  for (const LearnerOptions& one : options) {
    const std::size_t source = learners.size();
    if (const auto* tree = std::get_if<TreeOptions>(&one)) {
      auto data = prepare_for_trees(rows, *tree, workload, tree_data, team);
      learners.push_back(std::make_unique<TreeLearner>(source, *tree, std::move(data)));
    } else if (const auto* outside = std::get_if<OutsideOptions>(&one)) {
      learners.push_back(std::make_unique<OutsideLearner>(rows, source, *outside));
    } else {
      if (problem.task != Problem::Task::classes) {
        throw std::invalid_argument("A perceptron learns classes only.");
      }
      if (!trainer) {
        trainer = std::make_shared<PerceptronTrainer>(problem.values, problem.levels, rows.order,
                                                      rows.class_start, team);
      }
      learners.push_back(std::make_unique<PerceptronLearner>(
          rows, source, std::get<PerceptronOptions>(one), trainer));
    }
  }
  return learners;
}

}  // namespace adaboost

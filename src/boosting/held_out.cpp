#include "boosting/held_out.hpp"

#include "boosting/newton/mean_loss.hpp"
#include "boosting/probabilities.hpp"
#include "boosting/running_medians.hpp"
#include "boosting/scores.hpp"
#include "boosting/weights.hpp"

namespace adaboost {

namespace {

// An AdaBoost classifier's scores, judged by their log loss at the best scale.
class ScaledScores final : public HeldOut {
 public:
  ScaledScores(const TrainingRows& rows, std::span<const double> intercept)
      : rows_(rows), scores_(rows, intercept) {}

  void add(const Members& member, ThreadPool& pool) override { scores_.add(member, 1, pool); }

  // The best scale moves little in a round, so one Newton step keeps up with it.
  double loss(ThreadPool& pool) override {
    if (!scale_) scale_ = scores_.log_loss().best_scale(scores_.values, pool);
    const LogLoss::Step step = scores_.log_loss().step(scores_.values, *scale_, pool);
    scale_ = step.next_scale;
    return step.loss;
  }
  void follow_scale(ThreadPool& pool) override { loss(pool); }

  Buffer<double> predictions() const override {
    const std::size_t outputs = rows_.problem.outputs();
    Buffer<double> result;
    result.reserve(rows_.size() * outputs);
    for (std::size_t row = 0; row < rows_.problem.values.rows; ++row) {
      for (std::size_t k = 0; k < outputs && rows_.problem.weights[row] > 0; ++k)
        result.push_back(*scale_ * scores_.values[row * outputs + k]);
    }
    return result;
  }

  void mark() override { scores_.mark(); }
  void rewind() override { scores_.rewind(); }

  double best_scale(double offset, ThreadPool& pool) override {
    scores_.shift(offset);
    return plain_scale(scores_.log_loss(), scores_.values, rows_.copies().effective_rows, 0, pool);
  }

 private:
  const TrainingRows& rows_;
  Scores scores_;
  std::optional<double> scale_;  // of the probabilities, as far as it has been followed
};

// The weighted medians of the votes, judged by their squared error.
class Medians final : public HeldOut {
 public:
  explicit Medians(const TrainingRows& rows)
      : rows_(rows), assignment_(rows), running_(rows.size()), medians_(rows.size()) {}

  void add(const Members& member, ThreadPool& pool) override {
    assignment_.of_member(member, pool);
    running_.add_member(member.model.weight[0]);
    const Row* leaf = assignment_.leaf_of_row(pool).data();
    const Problem& problem = rows_.problem;
    squares_ = sum_over_rows(rows_, 20, pool, [&](std::size_t begin, std::size_t end) {
      double sum = 0;
      for (std::size_t row = begin; row < end; ++row) {
        medians_[row] = running_.add_vote(row, assignment_.votes[leaf[row]]);
        const double miss = medians_[row] - problem.targets[rows_.order[row]];
        sum += problem.weights[rows_.order[row]] * miss * miss;
      }
      return sum;
    });
  }

  double loss(ThreadPool&) override {
    const Problem& problem = rows_.problem;
    return squares_ / problem.communicator.total(
                          std::accumulate(problem.weights.begin(), problem.weights.end(), 0.0));
  }

  Buffer<double> predictions() const override { return medians_; }

 private:
  const TrainingRows& rows_;
  LeafAssignment assignment_;
  RunningMedians running_;
  Buffer<double> medians_;
  double squares_ = 0;
};

}  // namespace

std::unique_ptr<HeldOut> hold_out(const TrainingRows& rows, const BoostOptions& options,
                                  std::span<const double> intercept) {
  if (options.algorithm.minimises_loss) return std::make_unique<MeanLoss>(rows, options, intercept);
  if (options.algorithm.aggregation == Aggregation::weighted_median)
    return std::make_unique<Medians>(rows);
  return std::make_unique<ScaledScores>(rows, intercept);
}

}  // namespace adaboost

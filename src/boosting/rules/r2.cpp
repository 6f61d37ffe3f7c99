// AdaBoost.R2 (Drucker 1997): regression, with a row's error as a share of the largest.
#include <cmath>

#include "boosting/rule.hpp"
#include "data/sampling.hpp"
#include "kernels/math.hpp"
#include "kernels/sums.hpp"

namespace adaboost {

namespace {

class R2 final : public Rule {
 public:
  explicit R2(const Setting& setting)
      : Rule(setting, Say::in_weight, 0.5),
        loss_(setting.options.loss),
        targets_(rows_),
        sample_(rows_),
        weights_(rows_.weights()),
        y_(rows_.size()),
        counts_(rows_.size()),
        losses_(rows_.size()) {
    for (std::size_t row = 0; row < y_.size(); ++row)
      y_[row] = rows_.problem.targets[rows_.order[row]];
    total_ = add_up(weights_);
  }

  void begin_round() override {
    const double scale = 1 / total_;
    for (double& weight : weights_) weight = std::max(weight * scale, coarse_floor);
    total_ = add_up(weights_);
  }

  Lesson lesson(Key key) override {
    bootstrap_.set_weights(weights_);
    bootstrap_.draw(key, rows_.size(), counts_);
    Lesson lesson = Lesson::plain(sample_.of_weights(counts_, &targets_));
    lesson.counts = true;
    return lesson;
  }

  double error(Answers& answers) override {
    find_losses(answers);
    for (std::size_t row = 0; row < losses_.size(); ++row)
      counts_[row] = weights_[row] * losses_[row];
    return add_up(counts_) / total_;
  }

  // Drucker's factor beta^(1 - L), made symmetric about L = 1/2.
  double reweight(Answers& answers, double weight) override {
    if (asked_ != &answers) find_losses(answers);
    asked_ = nullptr;
    for (double& loss : losses_) loss = weight * (loss - 0.5);
    const double shift = to_factors(losses_), before = total_;
    for (std::size_t row = 0; row < losses_.size(); ++row) weights_[row] *= losses_[row];
    total_ = add_up(weights_);
    return unshift(total_ / before, shift);
  }

  Buffer<double> row_weights() override { return weights_; }

 private:
  static double add_up(const Buffer<double>& values) {
    return kernels<SumKernels>().spread(values.data(), values.size()).sum;
  }

  // Per row, in [0, 1].
  void find_losses(Answers& answers) {
    asked_ = &answers;
    const Row* leaf = answers.leaf_of_row().data();
    // Negated, so that the least is the largest miss.
    for (std::size_t row = 0; row < losses_.size(); ++row) {
      losses_[row] = -std::abs(answers.votes[leaf[row]] - y_[row]);
    }
    const double largest = -kernels<SumKernels>().spread(losses_.data(), losses_.size()).least;
    if (largest <= tie * targets_.farthest) return std::fill(losses_.begin(), losses_.end(), 0);
    for (double& loss : losses_) loss /= -largest;
    if (loss_ == BoostOptions::Loss::square) {
      for (double& loss : losses_) loss *= loss;
    } else if (loss_ == BoostOptions::Loss::exponential) {
      for (double& loss : losses_) loss = -loss;
      kernels<MathKernels>().exp(losses_.data(), losses_.data(), losses_.size());
      for (double& loss : losses_) loss = 1 - loss;
    }
  }

  const BoostOptions::Loss loss_;
  const Targets targets_;
  Sample sample_;
  Bootstrap bootstrap_;
  Buffer<double> weights_, y_, counts_, losses_;
  double total_;
  const Answers* asked_ = nullptr;  // whose losses those are
};

}  // namespace

std::unique_ptr<Rule> make_r2(const Rule::Setting& setting) {
  return std::make_unique<R2>(setting);
}

}  // namespace adaboost

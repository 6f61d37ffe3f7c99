// AdaBoost.R2 (Drucker 1997): regression, with a row's error as a share of the largest.
#include <cmath>

#include "boosting/rule.hpp"
#include "data/sampling.hpp"
#include "kernels/common/math.hpp"
#include "kernels/training/sums.hpp"

namespace adaboost {

namespace {

class R2 final : public Rule {
 public:
  explicit R2(const RuleSetting& setting)
      : Rule(setting, 0.5),
        loss_(setting.options.loss),
        targets_(rows_),
        sample_(rows_),
        weights_(rows_.weights()),
        counts_(rows_.size()),
        losses_(rows_.size()) {
    if (loss_ > BoostOptions::Loss::exponential)
      throw std::invalid_argument("The loss of r2 is linear, square or exponential.");
    total_ = add_up(weights_, 0, weights_.size());
  }

  void begin_round() override {
    total_ = sum_over_rows(rows_, 0.5, pool_, [&, scale = 1 / total_](auto begin, auto end) {
      for (double& weight : part(weights_, begin, end))
        weight = std::max(weight * scale, coarse_floor);
      return add_up(weights_, begin, end);
    });
  }

  TrainingTarget target(Key key) override {
    bootstrap_.set_weights(weights_, pool_);
    bootstrap_.draw(key, rows_.size(), counts_, pool_);
    TrainingTarget target = TrainingTarget::plain(sample_.of_weights(counts_, &targets_, pool_));
    target.counts = true;
    return target;
  }

  double error(LeafAssignment& assignment) override {
    judged_ = &assignment;
    const double largest = find_misses(assignment);
    const bool is_exact = largest <= tie * targets_.farthest;
    largest_loss_ = is_exact ? 0 : 1;
    to_losses({&largest_loss_, 1});
    return sum_over_rows(rows_, 1, pool_,
                         [&](std::size_t begin, std::size_t end) {
                           for (double& miss : part(losses_, begin, end))
                             miss = is_exact ? 0 : miss / -largest;
                           to_losses(part(losses_, begin, end));
                           for (std::size_t row = begin; row < end; ++row)
                             counts_[row] = weights_[row] * losses_[row];
                           return add_up(counts_, begin, end);
                         }) /
           total_;
  }

  // Drucker's factor beta^(1 - L), made symmetric about L = 1/2.
  double reweight(LeafAssignment& assignment, double weight) override {
    if (judged_ != &assignment) error(assignment);
    judged_ = nullptr;
    const double largest = weight * (largest_loss_ - 0.5), before = total_;
    total_ = sum_over_rows(rows_, 1.5, pool_, [&](std::size_t begin, std::size_t end) {
      for (double& loss : part(losses_, begin, end)) loss = weight * (loss - 0.5);
      to_factors(part(losses_, begin, end), largest);
      for (std::size_t row = begin; row < end; ++row) weights_[row] *= losses_[row];
      return add_up(weights_, begin, end);
    });
    return unshift(total_ / before, to_factors({}, largest));
  }

  Buffer<double> row_weights() override { return weights_; }

 private:
  static std::span<double> part(Buffer<double>& values, std::size_t begin, std::size_t end) {
    return {values.data() + begin, end - begin};
  }

  static double add_up(const Buffer<double>& values, std::size_t begin, std::size_t end) {
    return kernels<SumKernels>().sum_and_least(&values[begin], end - begin).sum;
  }

  // Returns the largest miss. It leaves each row's miss in `losses_`, negated, because the kernel
  // that finds an extreme finds the least.
  double find_misses(LeafAssignment& assignment) {
    const Row* leaf = assignment.leaf_of_row(pool_).data();
    std::vector<double> largest(pool_.size());
    pool_.run_ranges(rows_.size(), 4096, 0.7 * rows_.size(), [&](auto begin, auto end, int thread) {
      for (std::size_t row = begin; row < end; ++row)
        losses_[row] = -std::abs(assignment.votes[leaf[row]] - targets_.y[row] * targets_.unit);
      largest[thread] =
          std::max(largest[thread],
                   -kernels<SumKernels>().sum_and_least(&losses_[begin], end - begin).least);
    });
    return std::ranges::max(largest);
  }

  // From shares of the largest miss.
  void to_losses(std::span<double> shares) const {
    if (loss_ == BoostOptions::Loss::square) {
      for (double& share : shares) share *= share;
    } else if (loss_ == BoostOptions::Loss::exponential) {
      for (double& share : shares) share = -share;
      kernels<MathKernels>().exp(shares.data(), shares.data(), shares.size());
      for (double& share : shares) share = 1 - share;
    }
  }

  const BoostOptions::Loss loss_;
  const Targets targets_;
  Sample sample_;
  Bootstrap bootstrap_;
  Buffer<double> weights_;  // D, times `total_`
  Buffer<double> counts_;   // how often each row was drawn; `error` reuses it as scratch
  Buffer<double> losses_;
  double total_;
  double largest_loss_ = 0;
  const LeafAssignment* judged_ = nullptr;  // the member whose losses `losses_` holds
};

}  // namespace

std::unique_ptr<Rule> make_r2(const RuleSetting& setting) { return std::make_unique<R2>(setting); }

}  // namespace adaboost

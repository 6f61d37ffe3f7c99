// Gradient boosting of the pinball loss and the absolute error (Friedman 2001). The tree is grown
// on the slopes of the loss, and each leaf then votes the weighted quantile of its rows' residuals.
//
// A row's slope is q above its score and q - 1 below it. Where many rows of a leaf have its very
// quantile as their residual, as with counts, those two never add up to 0, and the same tree would
// be grown for ever. At a residual of 0 any slope between the two is a subgradient. So the slopes
// of such tied rows move towards the value that balances their leaf, as fast as the scores move
// towards the quantile, and the next tree looks elsewhere.
#include "kernels/training/quantile.hpp"

#include "boosting/newton/leaf_quantiles.hpp"
#include "boosting/newton/regression_rule.hpp"
#include "kernels/training/quantise.hpp"

namespace adaboost {

namespace {

// Residuals within this share of the typical one are equal, so that rounding chooses no slope.
constexpr double rounding = 1e-9;
// Rows are tied if they weigh more than this many copies: more than one, however it is rounded.
constexpr double least_tied = 1.5;

class Quantile final : public RegressionRule {
 public:
  // The loss is `times` the pinball loss.
  Quantile(const RuleSetting& setting, double quantile, double times)
      : RegressionRule(setting, residual_statistic()),
        quantile_(quantile),
        times_(times),
        slopes_(rows_.size()),
        quantiles_(rows_.problem.communicator, weights_, unit_, pool_) {
    for (std::size_t row = 0; row < rows_.size(); ++row) states_[row] = target_of(row);
    start_from(std::vector{quantile_of(rows_.all(), states_, quantile_)});
  }

  void finish(Members& member, LeafAssignment& assignment) override {
    fit_leaves(member.model.trees, assignment);
    RegressionRule::finish(member, assignment);
  }

 private:
  std::vector<std::int64_t> fit_each_leaf(LeafAssignment& assignment) override {
    return quantiles_.find(assignment.sets(), states_, quantile_, assignment.votes);
  }

  // It is 0 if there are no rows.
  double quantile_of(RowSet rows, std::span<const double> values, double share) {
    double result = 0;
    quantiles_.find({&rows, 1}, values, share, {&result, 1});
    return result;
  }

  void restart() override {
    Buffer<Row> missed;
    Buffer<double> sizes(rows_.size());
    for (Row row = 0; row < rows_.size(); ++row) {
      states_[row] = target_of(row) - intercept_[0];
      sizes[row] = std::abs(states_[row]);
      if (sizes[row] > 0) missed.push_back(row);
    }
    tolerance_ = rounding * quantile_of({nullptr, missed.data(), missed.size()}, sizes, 0.5);
    std::ranges::fill(slopes_, 0);
    stand_still();
  }

  // Per leaf, how far the slopes of its tied rows move; NaN if it has none.
  std::vector<double> slope_shifts(std::span<const Row> leaf, std::span<const double> votes,
                                   double weight) const {
    // A leaf's weight above its vote, below it and at it, and the sum of the slopes at it.
    enum { above, below, tied, tied_slopes, width };
    const auto sums =
        add_over_rows(width * votes.size(), 1.5, [&](auto begin, auto end, std::int64_t* all) {
          for (std::size_t row = begin; row < end; ++row) {
            std::int64_t* own = all + std::size_t{width} * leaf[row];
            const double gap = states_[row] - votes[leaf[row]];
            if (std::abs(gap) > tolerance_) {
              own[gap < 0] += quantise(weights_[row], unit_);
            } else {
              own[tied] += quantise(weights_[row], unit_);
              own[tied_slopes] += quantise(weights_[row] * slopes_[row], unit_);
            }
          }
        });
    std::vector<double> shifts(votes.size(), NAN);
    for (std::size_t index = 0; index < votes.size(); ++index) {
      const std::int64_t* own = &sums[width * index];
      if (own[tied] <= least_tied * rows_.copies().weight * unit_) continue;
      const double excess =
          quantile_ * own[above] + (quantile_ - 1) * own[below] + own[tied_slopes];
      // A leaf that is at its quantile already has no step to wait for.
      const double rate = std::abs(votes[index]) <= tolerance_ ? 1 : std::min(weight, 1.0);
      shifts[index] = -rate * excess / own[tied];
    }
    return shifts;
  }

  void move(std::span<const Row> leaf, std::span<const double> votes, double weight) override {
    const std::vector<double> shifts = slope_shifts(leaf, votes, weight);
    pool_.run_ranges(rows_.size(), chunk_rows, 1.0 * rows_.size(), [&](auto begin, auto end, int) {
      kernels<QuantileKernels>().move_slopes({end - begin, &states_[begin], &leaf[begin],
                                              votes.data(), shifts.data(), weight, quantile_,
                                              tolerance_, &slopes_[begin]});
    });
    std::vector<double> steps;
    for (const double vote : votes) steps.push_back(weight * vote);
    move_states(kernels<RegressionKernels>().subtract, leaf, steps);
    derive(kernels<RegressionKernels>().of_residuals, slopes_, 1);
  }

  // Until `finish`, a leaf votes its mean slope.
  void to_votes(std::span<double>) const override {}

  // The gains in the slopes share out the fall in loss that the leaves' votes bring.
  double loss_per_gain(const Trees& tree, LeafAssignment& assignment) override {
    const Row* leaf = assignment.leaf_of_row(pool_).data();
    const double fall = sum_over_rows(rows_, 1, pool_, [&](std::size_t begin, std::size_t end) {
      Buffer<double> votes(end - begin);
      for (std::size_t row = begin; row < end; ++row)
        votes[row - begin] = assignment.votes[leaf[row]];
      return kernels<RegressionKernels>().pinball_fall(&states_[begin], votes.data(),
                                                       &weights_[begin], end - begin, quantile_);
    });
    const double gain = tree.impurity[0];
    return gain > tie ? times_ * std::max(fall, 0.0) / rows_.copies().total_weight / gain : 0;
  }

  const double quantile_, times_;
  double tolerance_ = 0;
  Buffer<double> slopes_;
  LeafQuantiles quantiles_;
};

}  // namespace

std::unique_ptr<Rule> make_quantile(const RuleSetting& setting) {
  return std::make_unique<Quantile>(setting, setting.options.quantile, 1);
}

std::unique_ptr<Rule> make_absolute_error(const RuleSetting& setting) {
  return std::make_unique<Quantile>(setting, 0.5, 2);
}

}  // namespace adaboost

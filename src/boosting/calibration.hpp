// The one scale that turns scores into probabilities: softmax(scale * scores) or, for a single
// score or a label's score, the logistic function of scale * score.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/problem.hpp"
#include "kernels/training/loss.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// The weighted mean log loss of some rows, against labels smoothed towards the class frequencies.
// Sums run over fixed pieces in a fixed order, so the thread count changes nothing.
class LogLoss {
 public:
  struct Step {
    double loss;        // at the scale given
    double next_scale;  // one Newton step on, within a factor of two
  };

  // The loss of a problem's classes or labels, under a weight per row. Both must outlive this.
  LogLoss(const Problem& problem, std::span<const double> weights);
  // Moves a share of each label to the class frequencies, 1% at first, and another to all classes
  // alike.
  void smooth(double share, double even_share = 0);

  // Scores are row-major, rows x outputs.
  Step step(std::span<const double> scores, double scale, ThreadPool& pool) const;
  double best_scale(std::span<const double> scores, ThreadPool& pool) const;
  // The best scale or, if one of two classes is rare, the nearest at which that class's mean
  // probability is its share, as far as a little more loss allows.
  double matched_scale(std::span<const double> scores, ThreadPool& pool) const;
  // A scale at which different fits are alike in confidence on their training rows. It is the best
  // or, with a rare class, that at which the other class's rows give it its share: a fit may or may
  // not have memorised the rare rows.
  double yardstick(std::span<const double> scores, ThreadPool& pool) const;
  // For labels: what to add to all scores so that, with the best scale, the loss is least.
  double best_offset(std::span<const double> scores, ThreadPool& pool) const;
  // Of all rows, on all workers.
  double row_weight() const { return total_weight_ / (has_labels_ ? outputs_ : 1); }
  // The loss of always predicting the frequencies.
  double entropy() const;
  // The share of the weight that is not in the largest class; a half for labels.
  double minority_share() const;

 private:
  bool has_rare_class() const;
  double move_to_rare_share(std::span<const double> scores, double scale, bool with_own_rows,
                            double loss_limit, ThreadPool& pool) const;
  // Over every `stride`-th piece of the rows.
  LossSums sums(std::span<const double> scores, double scale, bool with_loss, std::size_t stride,
                ThreadPool& pool) const;
  LossSums logistic_piece(const double* scores, std::size_t begin, std::size_t end, double scale,
                          bool with_loss) const;

  // Calls add(its index, its logistic function at scale * score + offset, sums) on every score.
  template <std::size_t count, class Add>
  std::array<double, count> add_over_scores(std::span<const double> scores, double scale,
                                            double offset, ThreadPool& pool, Add add) const;

  const Problem& problem_;
  const std::span<const double> weights_;
  const std::size_t outputs_;
  const bool has_labels_;
  const std::size_t scores_everywhere_;  // how many there are on all workers
  std::vector<double> frequencies_;      // per class or label
  std::vector<double> shared_;           // what the smoothing gives each
  double smoothing_ = 0;
  double total_weight_ = 0;
};

}  // namespace adaboost

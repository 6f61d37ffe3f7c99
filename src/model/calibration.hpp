// The one scale that turns scores into probabilities: softmax(scale * scores) or, for a single
// score or a label's score, the logistic function of scale * score.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/loss.hpp"
#include "platform/shards.hpp"
#include "platform/team.hpp"

namespace adaboost {

// The weighted mean log loss of some rows, against labels smoothed towards the class frequencies.
// Sums run over fixed pieces in a fixed order, so the thread count changes nothing.
class LogLoss {
 public:
  struct Truth {
    std::size_t outputs = 1;
    std::span<const std::int32_t> classes;  // per row; empty where there are labels
    std::span<const std::uint8_t> labels;   // rows x outputs
    std::span<const double> weights;        // per row
    const Shards* shards = nullptr;         // if the rows are part of more
  };
  struct Step {
    double loss;        // at the scale given
    double next_scale;  // one Newton step on, within a factor of two
  };

  // The truth's arrays must outlive this object.
  explicit LogLoss(const Truth& truth);

  // Scores are row-major, rows x outputs.
  Step step(std::span<const double> scores, double scale, Team& team) const;
  double best_scale(std::span<const double> scores, Team& team) const;
  // For rows that the model was trained on: smooths by how much of their lead may come from
  // memorising them. `capacity` is the trees' weighted count of leaves per row.
  void allow_for_overfitting(std::span<const double> scores, double capacity, Team& team);

 private:
  void smooth(double share);
  // Over every `stride`-th piece of the rows.
  LossSums sums(std::span<const double> scores, double scale, bool with_loss, std::size_t stride,
                Team& team) const;
  LossSums logistic_piece(const double* scores, std::size_t begin, std::size_t end, double scale,
                          bool with_loss) const;

  void pool(std::span<double> sums) const;

  Truth truth_;
  bool has_labels_;
  std::size_t cells_everywhere_;
  std::vector<double> frequencies_;  // per class or label
  std::vector<double> shared_;       // the same, times the smoothing
  double smoothing_ = 0;
  double total_weight_ = 0;
};

}  // namespace adaboost

#include "model/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

constexpr double plain_smoothing = 0.01, most_smoothing = 0.1;
// The scale times the largest score stays within this factor of 1.
constexpr double widest_scale = 1e6;
constexpr std::size_t cells_per_piece = logistic_rows;

void operator+=(LossSums& sums, const LossSums& more) {
  sums.loss += more.loss;
  sums.slope += more.slope;
  sums.curvature += more.curvature;
}

double largest_size(std::span<const double> scores) {
  std::array<double, 8> largest{};
  std::size_t cell = 0;
  for (; cell + largest.size() <= scores.size(); cell += largest.size()) {
    for (std::size_t lane = 0; lane < largest.size(); ++lane) {
      largest[lane] = std::max(largest[lane], std::abs(scores[cell + lane]));
    }
  }
  for (; cell < scores.size(); ++cell) largest[0] = std::max(largest[0], std::abs(scores[cell]));
  return std::ranges::max(largest);
}

// The least of a convex function within [least, most], by Newton's method. A step that leaves the
// bracket of the minimum gives way to an untried end, or else to bisection. The error of the result
// is about the square of `last_step`.
template <class Derivatives>
double minimise(Derivatives derivatives, double scale, double least, double most,
                double last_step) {
  double low = 0, high = HUGE_VAL;
  for (int turn = 0; turn < 200; ++turn) {
    const LossSums sums = derivatives(scale);
    if (sums.slope == 0) break;
    (sums.slope < 0 ? low : high) = scale;
    if (low >= most || high <= least) break;
    const double newton = sums.curvature > 0 ? scale - sums.slope / sums.curvature : -1;
    if (std::abs(newton - scale) <= last_step * scale) return std::clamp(newton, least, most);
    if (newton > low && newton < high) {
      scale = std::clamp(newton, least, most);
    } else if (low == 0 || high == HUGE_VAL) {
      scale = low == 0 ? least : most;
    } else {
      scale = std::sqrt(low) * std::sqrt(high);
      if (high - low <= 1e-13 * high) break;
    }
  }
  return scale;
}

}  // namespace

LogLoss::LogLoss(const Truth& truth) : truth_(truth) {
  const std::size_t outputs = truth.outputs, rows = truth.weights.size();
  // A shard without rows cannot tell classes from labels by itself.
  double sizes[] = {static_cast<double>(truth.labels.size()), static_cast<double>(rows * outputs)};
  pool(sizes);
  has_labels_ = sizes[0] > 0;
  cells_everywhere_ = static_cast<std::size_t>(sizes[1]);
  if (has_labels_) {
    frequencies_.assign(outputs, 0);
    for (std::size_t row = 0; row < rows; ++row) {
      total_weight_ += truth.weights[row];
      for (std::size_t k = 0; k < outputs; ++k) {
        frequencies_[k] += truth.weights[row] * truth.labels[row * outputs + k];
      }
    }
  } else {
    // Several counters per class, or a run of one class would wait on a single one.
    constexpr std::size_t ways = 8;
    frequencies_.assign(std::max<std::size_t>(outputs, 2), 0);
    std::vector<double> counters(frequencies_.size() * ways);
    for (std::size_t row = 0; row < rows; ++row) {
      counters[truth.classes[row] * ways + row % ways] += truth.weights[row];
    }
    for (std::size_t at = 0; at < counters.size(); ++at) frequencies_[at / ways] += counters[at];
    for (const double weight : frequencies_) total_weight_ += weight;
  }
  pool(frequencies_);
  pool({&total_weight_, 1});
  for (double& share : frequencies_) share /= total_weight_;
  if (has_labels_) total_weight_ *= static_cast<double>(outputs);
  smooth(plain_smoothing);
}

void LogLoss::smooth(double share) {
  smoothing_ = share;
  shared_ = frequencies_;
  for (double& part : shared_) part *= smoothing_;
}

void LogLoss::allow_for_overfitting(std::span<const double> scores, double capacity, Team& team) {
  if (capacity == 0) return;
  // The slope grows with the smoothing by the mean lead of a row's own answer over a random row's.
  const auto slope = [&](double share) {
    smooth(share);
    return sums(scores, 0, false, 1, team).slope / total_weight_;
  };
  const double lead = slope(1) - slope(0);
  const double share = lead > 0 ? capacity / 2 / lead : most_smoothing;
  const double rivals = has_labels_ ? 1 : static_cast<double>(frequencies_.size() - 1);
  smooth(std::clamp(share, plain_smoothing, most_smoothing) / rivals);
}

void LogLoss::pool(std::span<double> sums) const {
  if (truth_.shards) truth_.shards->sum(sums);
}

LossSums LogLoss::logistic_piece(const double* scores, std::size_t begin, std::size_t end,
                                 double scale, bool with_loss) const {
  const auto logistic = kernels<LossKernels>().logistic;
  double targets[cells_per_piece], weights[cells_per_piece];
  if (!has_labels_) {
    const double shared = shared_[1];
    for (std::size_t row = begin; row < end; ++row) {
      targets[row - begin] = shared + (1 - smoothing_) * truth_.classes[row];
    }
    return logistic(scores + begin, targets, &truth_.weights[begin], end - begin, scale, with_loss);
  }
  std::size_t row = begin / truth_.outputs, label = begin % truth_.outputs;
  for (std::size_t cell = begin; cell < end; ++cell) {
    targets[cell - begin] = shared_[label] + (1 - smoothing_) * truth_.labels[cell];
    weights[cell - begin] = truth_.weights[row];
    if (++label == truth_.outputs) label = 0, ++row;
  }
  return logistic(scores + begin, targets, weights, end - begin, scale, with_loss);
}

LossSums LogLoss::sums(std::span<const double> scores, double scale, bool with_loss,
                       std::size_t stride, Team& team) const {
  const std::size_t outputs = truth_.outputs;
  const bool is_softmax = outputs > 1 && !has_labels_;
  const std::size_t items = is_softmax ? truth_.weights.size() : scores.size();
  const std::size_t piece = is_softmax ? 4 * softmax_rows : cells_per_piece;
  const std::size_t pieces = (items + piece * stride - 1) / (piece * stride);
  constexpr std::size_t pieces_per_task = 8;
  std::vector<LossSums> parts((pieces + pieces_per_task - 1) / pieces_per_task);
  const double work = static_cast<double>(scores.size() / stride);
  team.run_ranges(pieces, pieces_per_task, work, [&](std::size_t first, std::size_t last, int) {
    std::vector<double> scratch(is_softmax ? outputs * softmax_rows : 0);
    LossSums part{};
    for (std::size_t index = first; index < last; ++index) {
      const std::size_t begin = index * piece * stride, end = std::min(items, begin + piece);
      part += is_softmax ? kernels<LossKernels>().softmax(
                               &scores[begin * outputs], &truth_.classes[begin],
                               &truth_.weights[begin], end - begin, outputs, shared_.data(),
                               1 - smoothing_, scale, with_loss, scratch.data())
                         : logistic_piece(scores.data(), begin, end, scale, with_loss);
    }
    parts[first / pieces_per_task] = part;
  });
  LossSums total{};
  for (const LossSums& part : parts) total += part;
  double pooled[] = {total.loss, total.slope, total.curvature};
  pool(pooled);
  return {pooled[0], pooled[1], pooled[2]};
}

LogLoss::Step LogLoss::step(std::span<const double> scores, double scale, Team& team) const {
  const LossSums total = sums(scores, scale, true, 1, team);
  const double newton = scale - total.slope / std::max(total.curvature, 1e-300);
  return {total.loss / total_weight_,
          std::isnan(newton) ? scale : std::clamp(newton, scale / 2, scale * 2)};
}

double LogLoss::best_scale(std::span<const double> scores, Team& team) const {
  double largest = largest_size(scores);
  if (truth_.shards) truth_.shards->greatest({&largest, 1});
  if (!(largest > 1e-300 && largest < HUGE_VAL)) return 1;
  const auto solve = [&](double start, std::size_t stride, double last_step) {
    return minimise([&](double scale) { return sums(scores, scale, false, stride, team); }, start,
                    1 / widest_scale / largest, widest_scale / largest, last_step);
  };
  double scale = 4 / largest;
  // A sample of the rows finds the neighbourhood, which halves the passes over all of them.
  if (cells_everywhere_ >= 128 * cells_per_piece) scale = solve(scale, 16, 1e-2);
  return solve(scale, 1, 4e-6);
}

}  // namespace adaboost

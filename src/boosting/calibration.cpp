#include "boosting/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/common/elementary.hpp"
#include "kernels/common/math.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// The share of each label that goes to the frequencies. It keeps the best scale finite on rows that
// the scores separate.
constexpr double plain_smoothing = 0.01;
// The least loss can leave the mean probability of a rarer class than this at three times its
// share. The scale then moves, by a factor of at most 4, until that is right or the loss is 18% up.
constexpr double rare_share = 0.01, widest_move = 4, most_loss = 1.18;
// The scale times the largest score stays within this factor of 1.
constexpr double widest_scale = 1e6;
constexpr std::size_t scores_per_piece = logistic_rows;

void operator+=(LossSums& sums, const LossSums& more) {
  sums.loss += more.loss;
  sums.slope += more.slope;
  sums.curvature += more.curvature;
}

double largest_size(std::span<const double> scores) {
  std::array<double, 8> largest{};
  std::size_t entry = 0;
  for (; entry + largest.size() <= scores.size(); entry += largest.size()) {
    for (std::size_t lane = 0; lane < largest.size(); ++lane) {
      largest[lane] = std::max(largest[lane], std::abs(scores[entry + lane]));
    }
  }
  for (; entry < scores.size(); ++entry) largest[0] = std::max(largest[0], std::abs(scores[entry]));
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

LogLoss::LogLoss(const Problem& problem, std::span<const double> weights)
    : problem_(problem),
      weights_(weights),
      outputs_(problem.outputs()),
      has_labels_(problem.task == Problem::Task::labels),
      scores_everywhere_(
          problem.communicator.total(static_cast<std::int64_t>(weights.size() * outputs_))) {
  const std::size_t outputs = outputs_, rows = weights.size();
  if (has_labels_) {
    frequencies_.assign(outputs, 0);
    for (std::size_t row = 0; row < rows; ++row) {
      total_weight_ += weights[row];
      for (std::size_t k = 0; k < outputs; ++k) {
        frequencies_[k] += weights[row] * problem.labels[row * outputs + k];
      }
    }
  } else {
    // Several counters per class, or a run of one class would wait on a single one.
    constexpr std::size_t ways = 8;
    frequencies_.assign(std::max<std::size_t>(outputs, 2), 0);
    std::vector<double> counters(frequencies_.size() * ways);
    for (std::size_t row = 0; row < rows; ++row) {
      counters[problem.classes[row] * ways + row % ways] += weights[row];
    }
    for (std::size_t at = 0; at < counters.size(); ++at) frequencies_[at / ways] += counters[at];
    for (const double weight : frequencies_) total_weight_ += weight;
  }
  problem_.communicator.sum(frequencies_);
  problem_.communicator.sum({&total_weight_, 1});
  for (double& share : frequencies_) share /= total_weight_;
  if (has_labels_) total_weight_ *= static_cast<double>(outputs);
  smooth(plain_smoothing);
}

void LogLoss::smooth(double share, double even_share) {
  smoothing_ = share + even_share;
  shared_ = frequencies_;
  for (double& part : shared_)
    part = part * share + even_share / (has_labels_ ? 2 : shared_.size());
}

double LogLoss::entropy() const {
  const auto term = [](double share) { return share > 0 ? -share * log_of(share) : 0; };
  double sum = 0;
  for (const double share : frequencies_)
    sum += has_labels_ ? (term(share) + term(1 - share)) / frequencies_.size() : term(share);
  return sum;
}

double LogLoss::minority_share() const {
  return has_labels_ ? 0.5 : 1 - std::ranges::max(frequencies_);
}

LossSums LogLoss::logistic_piece(const double* scores, std::size_t begin, std::size_t end,
                                 double scale, bool with_loss) const {
  const auto logistic = kernels<LossKernels>().logistic;
  double targets[scores_per_piece], weights[scores_per_piece];
  if (!has_labels_) {
    const double shared = shared_[1];
    for (std::size_t row = begin; row < end; ++row) {
      targets[row - begin] = shared + (1 - smoothing_) * problem_.classes[row];
    }
    return logistic(scores + begin, targets, &weights_[begin], end - begin, scale, with_loss);
  }
  std::size_t row = begin / outputs_, label = begin % outputs_;
  for (std::size_t entry = begin; entry < end; ++entry) {
    targets[entry - begin] = shared_[label] + (1 - smoothing_) * problem_.labels[entry];
    weights[entry - begin] = weights_[row];
    ++label;
    if (label == outputs_) label = 0, ++row;
  }
  return logistic(scores + begin, targets, weights, end - begin, scale, with_loss);
}

LossSums LogLoss::sums(std::span<const double> scores, double scale, bool with_loss,
                       std::size_t stride, ThreadPool& pool) const {
  const std::size_t outputs = outputs_;
  const bool is_softmax = outputs > 1 && !has_labels_;
  const std::size_t items = is_softmax ? weights_.size() : scores.size();
  const std::size_t piece = is_softmax ? 4 * softmax_rows : scores_per_piece;
  const std::size_t pieces = (items + piece * stride - 1) / (piece * stride);
  constexpr std::size_t pieces_per_task = 8;
  std::vector<LossSums> parts((pieces + pieces_per_task - 1) / pieces_per_task);
  const double work = static_cast<double>(scores.size() / stride);
  pool.run_ranges(pieces, pieces_per_task, work, [&](std::size_t first, std::size_t last, int) {
    std::vector<double> scratch(is_softmax ? outputs * softmax_rows : 0);
    LossSums part{};
    for (std::size_t index = first; index < last; ++index) {
      const std::size_t begin = index * piece * stride, end = std::min(items, begin + piece);
      part += is_softmax ? kernels<LossKernels>().softmax(
                               &scores[begin * outputs], &problem_.classes[begin], &weights_[begin],
                               end - begin, outputs, shared_.data(), 1 - smoothing_, scale,
                               with_loss, scratch.data())
                         : logistic_piece(scores.data(), begin, end, scale, with_loss);
    }
    parts[first / pieces_per_task] = part;
  });
  LossSums total{};
  for (const LossSums& part : parts) total += part;
  double pooled[] = {total.loss, total.slope, total.curvature};
  problem_.communicator.sum(pooled);
  return {pooled[0], pooled[1], pooled[2]};
}

LogLoss::Step LogLoss::step(std::span<const double> scores, double scale, ThreadPool& pool) const {
  const LossSums total = sums(scores, scale, true, 1, pool);
  const double newton = scale - total.slope / std::max(total.curvature, 1e-300);
  return {total.loss / total_weight_,
          std::isnan(newton) ? scale : std::clamp(newton, scale / 2, scale * 2)};
}

double LogLoss::best_scale(std::span<const double> scores, ThreadPool& pool) const {
  double largest = largest_size(scores);
  problem_.communicator.greatest({&largest, 1});
  if (!(largest > 1e-300 && largest < HUGE_VAL)) return 1;
  const auto solve = [&](double start, std::size_t stride, double last_step) {
    return minimise([&](double scale) { return sums(scores, scale, false, stride, pool); }, start,
                    1 / widest_scale / largest, widest_scale / largest, last_step);
  };
  double scale = 4 / largest;
  // A sample of the rows finds the neighbourhood, which halves the passes over all of them.
  if (scores_everywhere_ >= 128 * scores_per_piece) scale = solve(scale, 16, 1e-2);
  return solve(scale, 1, 4e-6);
}

template <std::size_t count, class Add>
std::array<double, count> LogLoss::add_over_scores(std::span<const double> scores, double scale,
                                                   double offset, ThreadPool& pool, Add add) const {
  constexpr std::size_t piece = 4096;
  std::vector<std::array<double, count>> parts(scores.size() / piece + 1);
  pool.run_ranges(scores.size(), piece, 2.0 * scores.size(), [&](auto begin, auto end, int) {
    double odds[piece];
    for (std::size_t entry = begin; entry < end; ++entry)
      odds[entry - begin] = -(scale * scores[entry] + offset);
    kernels<MathKernels>().exp(odds, odds, end - begin);
    std::array<double, count> own{};
    for (std::size_t entry = begin; entry < end; ++entry)
      add(entry, 1 / (1 + odds[entry - begin]), own);
    parts[begin / piece] = own;
  });
  std::array<double, count> total{};
  for (const auto& part : parts) std::ranges::transform(total, part, total.begin(), std::plus());
  problem_.communicator.sum(total);
  return total;
}

bool LogLoss::has_rare_class() const {
  return outputs_ == 1 && minority_share() > 0 && minority_share() < rare_share;
}

// A bisection of the scale's logarithm. A larger scale lowers the rare class's probabilities.
double LogLoss::move_to_rare_share(std::span<const double> scores, double scale, bool with_own_rows,
                                   double loss_limit, ThreadPool& pool) const {
  const std::int32_t rare = frequencies_[1] < frequencies_[0];
  const auto add = [&](std::size_t row, double p, auto& sum) {
    sum[0] += weights_[row] * p * (with_own_rows || problem_.classes[row] != rare);
  };
  const auto is_high = [&](double tried) {
    return add_over_scores<1>(scores, rare ? tried : -tried, 0, pool, add)[0] >
           total_weight_ * minority_share();
  };
  const bool must_rise = is_high(scale);
  double factor = must_rise ? widest_move : 1 / widest_move;
  for (int halving = 0; halving < 10; ++halving) {
    factor = std::sqrt(factor);
    const double tried = scale * factor;
    if (is_high(tried) == must_rise && step(scores, tried, pool).loss <= loss_limit) scale = tried;
  }
  return scale;
}

double LogLoss::matched_scale(std::span<const double> scores, ThreadPool& pool) const {
  const double scale = best_scale(scores, pool);
  if (!has_rare_class()) return scale;
  return move_to_rare_share(scores, scale, true, most_loss * step(scores, scale, pool).loss, pool);
}

double LogLoss::yardstick(std::span<const double> scores, ThreadPool& pool) const {
  const double scale = best_scale(scores, pool);
  return has_rare_class() ? move_to_rare_share(scores, scale, false, HUGE_VAL, pool) : scale;
}

// Logistic regression on the one score, by Newton's method from the best constant.
double LogLoss::best_offset(std::span<const double> scores, ThreadPool& pool) const {
  const double mean = std::accumulate(frequencies_.begin(), frequencies_.end(), 0.0) / outputs_;
  if (!(mean > 0 && mean < 1)) return 0;
  const auto add = [&](std::size_t entry, double p, auto& sums) {
    const double weight = weights_[entry / outputs_], score = scores[entry];
    const double wanted = smoothing_ * mean + (1 - smoothing_) * problem_.labels[entry];
    const double gradient = weight * (wanted - p), hessian = weight * p * (1 - p);
    sums[0] += gradient, sums[1] += gradient * score;
    sums[2] += hessian, sums[3] += hessian * score, sums[4] += hessian * score * score;
  };
  double scale = 0, constant = log_of(mean / (1 - mean));
  for (int turn = 0; turn < 50; ++turn) {
    const auto [g, gf, h, hf, hff] = add_over_scores<5>(scores, scale, constant, pool, add);
    const double determinant = h * hff - hf * hf;
    if (!(determinant > 1e-12 * h * hff)) break;
    const double change = (h * gf - hf * g) / determinant;
    scale += change;
    constant += (g - hf * change) / h;
    if (std::abs(change) <= 1e-7 * scale) break;
  }
  return scale > 0 ? constant / scale : 0;
}

}  // namespace adaboost

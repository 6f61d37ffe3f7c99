#include "additive/bag_scores.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "boosting/newton/losses.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/math.hpp"
#include "platform/dispatch.hpp"
#include "platform/require.hpp"

namespace adaboost {

namespace {

// Threads take pieces of the rows, each with sums of its own. The pieces depend on the data alone,
// so the result does not depend on the threads. A piece has enough rows to pay for its sums.
constexpr std::size_t most_pieces = 32, least_piece = 2048, rows_per_cell = 4;
// The cells of so many rows stay in the first cache.
constexpr std::size_t chunk = 2048;
// The quantile loss is rounded off within this share of the mean miss, and of the targets' spread.
constexpr double rounded_share = 0.05, least_rounded = 1e-9;

TermSumKernels::Pass choose_pass(BoostOptions::Loss loss, std::size_t outputs) {
  const TermSumKernels& kernel = kernels<TermSumKernels>();
  using enum BoostOptions::Loss;
  if (loss == log_loss) return outputs == 1 ? kernel.two_classes : kernel.many_classes;
  if (loss == squared_error) return kernel.squared_error;
  if (loss == poisson) return kernel.poisson;
  return loss == BoostOptions::Loss::gamma ? kernel.gamma : kernel.quantile;
}

}  // namespace

BagScores::BagScores(const BinnedRows& rows, const BoostOptions& options,
                     std::span<const double> intercept, std::span<const std::uint8_t> folds)
    : rows_(rows),
      outputs_(rows.rows.problem.outputs()),
      intercept_(intercept.begin(), intercept.end()),
      pass_(choose_pass(options.loss, outputs_)),
      is_exponential_(find_loss(options, rows.rows).domain != NewtonLoss::Domain::numbers),
      quantile_(options.loss == BoostOptions::Loss::quantile ? options.quantile : 0.5),
      weights_(rows.rows.weights()),
      cells_(rows.rows.size(), 0),
      sums_(most_pieces) {
  const Problem& problem = rows.rows.problem;
  require(intercept.size() == outputs_, "The intercept needs a value for each output.");
  require(folds.size() == problem.values.rows && std::ranges::max(folds) <= bag_count,
          "Each row needs a fold from 0 to 8.");
  for (const Row row : rows.rows.order) {
    targets_.push_back(problem.is_regression() ? problem.targets[row] : problem.classes[row]);
    folds_.push_back(folds[row]);
  }
  std::vector<double> start;
  for (const double score : intercept)
    start.insert(start.end(), bag_count, problem.is_regression() ? is_exponential_ : exp_of(score));
  scores_.resize(targets_.size() * start.size());
  for (std::size_t row = 0; row < targets_.size(); ++row)
    std::ranges::copy(start, &scores_[row * start.size()]);
  if (problem.is_regression()) measure_targets();
}

// Measures the targets from the intercept. The unit is a power of two, which costs no rounding.
void BagScores::measure_targets() {
  if (is_exponential_) {
    for (const double scale = exp_of(-intercept_[0]); double& target : targets_) target *= scale;
    return;
  }
  double farthest = 0;
  for (double& target : targets_) farthest = std::max(farthest, std::abs(target -= intercept_[0]));
  if (farthest > 0) unit_ = std::ldexp(1.0, std::ilogb(farthest));
  for (double& target : targets_) target /= unit_;
  set_resolution(std::vector<double>(targets_.size()));
}

void BagScores::set_resolution(std::span<const double> scores) {
  double misses = 0, weight = 0;
  for (std::size_t row = 0; row < targets_.size(); ++row) {
    misses += weights_[row] * std::abs(targets_[row] - scores[row]);
    weight += weights_[row];
  }
  least_miss_ = std::max(rounded_share * misses / weight, least_rounded);
}

void BagScores::sum(const Term& term, ThreadPool& pool) {
  if (update_.empty()) update_.assign(outputs_ * size_ * bag_count, is_exponential_);
  const std::size_t count = targets_.size(), size = term.size();
  const std::size_t pieces = std::bit_floor(
      std::clamp<std::size_t>(count / (least_piece + rows_per_cell * size), 1, most_pieces));
  slots_ = outputs_ * size * bag_count;
  pool.run(pieces, 2.0 * count * outputs_, [&](std::size_t piece, int) {
    double* sums = room(sums_[piece], 2 * slots_);
    std::fill_n(sums, 2 * slots_, 0.0);
    Code cells[chunk];
    const std::size_t end = count * (piece + 1) / pieces;
    for (std::size_t first = count * piece / pieces; first < end; first += chunk) {
      const std::size_t some = std::min(chunk, end - first);
      rows_.find_cells(term, first, {cells, some});
      pass_({some, outputs_, &targets_[first], &weights_[first], &folds_[first],
             &scores_[first * outputs_ * bag_count], update_.data(), &cells_[first], size_, cells,
             size, sums, sums + slots_, quantile_, least_miss_});
      std::copy_n(cells, some, &cells_[first]);
    }
  });
  constexpr std::size_t slots_per_task = 4096;
  const double work = 0.5 * slots_ * (pieces - 1);
  pool.run_ranges(2 * slots_, slots_per_task, work, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t piece = 1; piece < pieces; ++piece) {
      for (std::size_t slot = begin; slot < end; ++slot) sums_[0][slot] += sums_[piece][slot];
    }
  });
  size_ = size;
  update_.clear();
}

void BagScores::add(std::span<const double> update) {
  update_.assign(update.begin(), update.end());
  if (is_exponential_) kernels<MathKernels>().exp(update_.data(), update_.data(), update_.size());
}

Buffer<double> BagScores::held_out(ThreadPool& pool) {
  Buffer<double> scores(targets_.size() * outputs_);
  pool.run_ranges(targets_.size(), chunk, 4.0 * scores.size(), [&](auto begin, auto end, int) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t bag = folds_[row] % bag_count;
      for (std::size_t k = 0; k < outputs_; ++k) {
        double& score = scores[row * outputs_ + k] =
            scores_[(row * outputs_ + k) * bag_count + bag];
        if (update_.empty()) continue;
        const double update = update_[(k * size_ + cells_[row]) * bag_count + bag];
        score = is_exponential_ ? score * update : score + update;
      }
    }
    double* own = &scores[begin * outputs_];
    if (is_exponential_) kernels<MathKernels>().log(own, own, (end - begin) * outputs_);
  });
  if (!rows_.rows.problem.is_regression()) return rows_.in_callers_order(scores);
  if (!is_exponential_) set_resolution(scores);
  for (double& score : scores) score = intercept_[0] + unit_ * score;
  return scores;
}

}  // namespace adaboost

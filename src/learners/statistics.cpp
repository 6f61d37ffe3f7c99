#include "learners/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace adaboost {

namespace {
// The rows of one task. A multiple of 64, so that no two threads write to one word of a mask.
constexpr std::size_t rows_per_task = 4096;
}  // namespace

Buffer<double> Statistics::row_weights(const TrainingRows& training) const {
  Buffer<double> weights(training.size(), 0.0);
  for (std::size_t k = 0; k < training.class_count(); ++k) {
    const double times = factor(k);
    rows.visit(training.class_start[k], training.class_start[k + 1], [&](auto* some, auto count) {
      for (const Row row : std::span(some, count)) weights[row] = times * row_weight(row);
    });
  }
  return weights;
}

Targets::Targets(const TrainingRows& rows) : y(rows.size()) {
  const auto read = [&] {
    for (std::size_t row = 0; row < y.size(); ++row) y[row] = rows.problem.targets[rows.order[row]];
  };
  read();
  std::ranges::nth_element(y, y.begin() + std::ssize(y) / 2);
  centre = y[y.size() / 2];
  read();
  for (const double target : y) farthest = std::max(farthest, std::abs(target - centre));
  if (!std::isfinite(farthest)) throw std::invalid_argument("The range of y is too wide to hold.");
  if (farthest > 0) unit = std::ldexp(1.0, std::ilogb(farthest));
  for (double& target : y) target /= unit;
}

void Sample::mark_positive(std::span<const double> weights, std::size_t begin, std::size_t end) {
  for (std::size_t first = begin; first < end; first += 64) {
    std::uint64_t word = 0;
    for (std::size_t row = std::min(first + 64, end); row-- > first;)
      word = 2 * word + (weights[row] > 0);
    bits_[first / 64] = word;
  }
}

RowSet Sample::marked() const {
  return {bits_.data(), nullptr, kernels<RowKernels>().count(bits_.data(), 0, rows_.size())};
}

Statistics Sample::of_weights(std::span<const double> weights, const Targets* targets,
                              ThreadPool& pool) {
  bits_.resize(words_for(weights.size()));
  if (targets) values_.resize(2 * weights.size());
  pool.run_ranges(weights.size(), rows_per_task, 1.0 * weights.size(),
                  [&](auto begin, auto end, int) {
                    mark_positive(weights, begin, end);
                    for (std::size_t row = begin; targets && row < end; ++row) {
                      values_[2 * row] = weights[row];
                      values_[2 * row + 1] = targets->y[row];
                    }
                  });
  Statistics result;
  result.rows = marked();
  if (!targets) {
    result.channels = rows_.class_count();
    result.values = weights.data();
    return result;
  }
  result.type = &target_statistic();
  result.channels = 3;
  result.values = values_.data();
  result.target_unit = targets->unit;
  return result;
}

Statistics Sample::scaled(const Statistics& whole, std::span<const double> factors) {
  const std::size_t width = whole.width(), weighted = whole.type->weighted_values(whole);
  Statistics result = whole;
  bits_.resize(words_for(factors.size()));
  mark_positive(factors, 0, factors.size());
  for (std::size_t word = 0; word < bits_.size(); ++word) bits_[word] &= whole.rows.bits[word];
  result.rows = marked();
  values_.resize(factors.size() * width);
  result.rows.visit(0, factors.size(), [&](const Row* rows, std::size_t count) {
    for (const Row row : std::span(rows, count)) {
      for (std::size_t k = 0; k < width; ++k) {
        values_[row * width + k] =
            whole.values[row * width + k] * (k < weighted ? factors[row] : 1);
      }
    }
  });
  result.values = values_.data();
  result.changes = nullptr;
  result.total = 0;
  result.totals = {};
  if (whole.type->has_fixed_unit) result.unit /= std::ranges::max(factors);
  return result;
}

}  // namespace adaboost

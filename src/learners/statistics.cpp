#include "learners/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace adaboost {

RowValues Statistics::row_values(double centre) const {
  using enum RowValues::Form;
  if (of_targets()) return {values, width(), moments, centre};
  return {values, width(), kind == Kind::labels ? by_sign : has_sizes() ? with_sizes : plain};
}

Buffer<double> Statistics::row_weights(const TrainingRows& training) const {
  Buffer<double> weights(training.size(), 0.0);
  for (std::size_t k = 0; k < training.class_count(); ++k) {
    const double times = by_class() ? factor(k) : 1;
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
  if (farthest > 0) spread = std::ldexp(1.0, std::ilogb(farthest));
  for (double& target : y) target /= spread;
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
  pool.run_ranges(weights.size(), 4096, 1.0 * weights.size(), [&](auto begin, auto end, int) {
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
  result.kind = Statistics::Kind::targets;
  result.channels = 3;
  result.values = values_.data();
  result.spread = targets->spread;
  return result;
}

Statistics Sample::scaled(const Statistics& whole, std::span<const double> factors) {
  const std::size_t width = whole.width();
  Statistics result = whole;
  bits_.resize(words_for(factors.size()));
  mark_positive(factors, 0, factors.size());
  for (std::size_t word = 0; word < bits_.size(); ++word) bits_[word] &= whole.rows.bits[word];
  result.rows = marked();
  values_.resize(factors.size() * width);
  result.rows.visit(0, factors.size(), [&](const Row* rows, std::size_t count) {
    for (const Row row : std::span(rows, count)) {
      for (std::size_t k = row * width; k < (row + 1) * width; ++k) {
        const bool is_target = whole.of_targets() && k % 2 == 1;
        values_[k] = whole.values[k] * (is_target ? 1 : factors[row]);
      }
    }
  });
  result.values = values_.data();
  result.changes = nullptr;
  result.total = 0;
  result.totals = {};
  if (whole.of_gradients()) result.unit /= std::ranges::max(factors);
  return result;
}

}  // namespace adaboost

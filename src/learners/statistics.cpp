#include "learners/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace adaboost {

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

Targets::Targets(const TrainingRows& rows) : z(rows.size()) {
  const auto read = [&] {
    for (std::size_t row = 0; row < z.size(); ++row) z[row] = rows.problem.targets[rows.order[row]];
  };
  read();
  std::ranges::nth_element(z, z.begin() + std::ssize(z) / 2);
  centre = z[z.size() / 2];
  read();
  for (const double target : z) farthest = std::max(farthest, std::abs(target - centre));
  if (!std::isfinite(farthest)) throw std::invalid_argument("The range of y is too wide to hold.");
  // A power of two, so that dividing by it rounds nothing.
  if (farthest > 0) spread = std::ldexp(1.0, std::ilogb(farthest));
  for (double& target : z) target = (target - centre) / spread;
}

RowSet Sample::positive(std::span<const double> weights) {
  bits_.resize(words_for(weights.size()));
  std::size_t size = 0;
  for (std::size_t first = 0; first < weights.size(); first += 64) {
    std::uint64_t word = 0;
    for (std::size_t row = std::min(first + 64, weights.size()); row-- > first;) {
      word = 2 * word + (weights[row] > 0);
    }
    size += std::popcount(bits_[first / 64] = word);
  }
  return {bits_.data(), nullptr, size};
}

Statistics Sample::of_weights(std::span<const double> weights, const Targets* targets) {
  Statistics result;
  result.rows = positive(weights);
  if (!targets) {
    result.channels = rows_.class_count();
    result.values = weights.data();
    return result;
  }
  values_.resize(3 * weights.size());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    values_[3 * row] = weights[row];
    values_[3 * row + 1] = weights[row] * targets->z[row];
    values_[3 * row + 2] = weights[row] * targets->z[row] * targets->z[row];
  }
  result.kind = Statistics::Kind::targets;
  result.channels = 3;
  result.values = values_.data();
  result.centre = targets->centre;
  result.spread = targets->spread;
  return result;
}

Statistics Sample::scaled(const Statistics& whole, std::span<const double> factors) {
  const std::size_t width = whole.width();
  Statistics result = whole;
  result.rows = positive(factors);
  for (std::size_t word = 0; word < bits_.size(); ++word) bits_[word] &= whole.rows.bits[word];
  result.rows.size = result.rows.count(0, factors.size());
  values_.resize(factors.size() * width);
  result.rows.visit(0, factors.size(), [&](const Row* rows, std::size_t count) {
    for (const Row row : std::span(rows, count)) {
      for (std::size_t k = row * width; k < (row + 1) * width; ++k) {
        values_[k] = whole.values[k] * factors[row];
      }
    }
  });
  result.values = values_.data();
  result.changes = nullptr;
  result.total = 0;
  return result;
}

}  // namespace adaboost

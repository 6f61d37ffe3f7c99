#include "bagging/draws.hpp"

#include <numeric>

namespace adaboost {

Draws::Draws(const TrainingRows& rows, const BagOptions& options)
    : weights(rows.weights()), options_(options), feature_count_(rows.problem.values.columns) {
  if (options.n_features > feature_count_ && !options.bootstrap_features) {
    throw std::invalid_argument("A member cannot draw more features than there are.");
  }
  Team alone(1);
  if (options.bootstrap) bootstrap_.set_weights(weights, alone);
}

void Draws::rows(const RoundKeys& keys, Buffer<double>& counts) const {
  const std::size_t size = weights.size(), wanted = options_.n_rows ? options_.n_rows : size;
  counts.resize(size);
  Team alone(1);
  if (options_.bootstrap) return bootstrap_.draw(keys.rows(), wanted, counts, alone);
  std::ranges::fill(counts, wanted >= size);
  if (wanted >= size) return;
  for (const Row row : take(keys.rows(), wanted, size)) counts[row] = 1;
}

std::vector<std::int32_t> Draws::features(const RoundKeys& keys) const {
  std::vector<std::int32_t> drawn(options_.n_features ? options_.n_features : feature_count_);
  if (options_.bootstrap_features) {
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      drawn[i] = below(keys.features(), i, static_cast<std::uint32_t>(feature_count_));
    }
  } else if (options_.n_features) {
    std::ranges::copy(take(keys.features(), drawn.size(), feature_count_), drawn.begin());
  } else {
    std::iota(drawn.begin(), drawn.end(), 0);
  }
  return drawn;
}

}  // namespace adaboost

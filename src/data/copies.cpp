#include "data/copies.hpp"

#include <cfloat>
#include <cmath>

#include "data/problem.hpp"

namespace adaboost {

namespace {

// Any weights are nearly whole multiples of something small enough. With these limits, on the
// copies in the lightest row and in any row, and on the rounding, weights hardly ever pass by
// accident.
constexpr double most_in_lightest = 1e4, most_in_row = 1e8, rounding = 1e-7;
constexpr double not_whole = HUGE_VAL;
// However light a class is, a row weighs at least this share of the mean weight.
constexpr double least_share = 1e-4;

bool is_whole(double count) { return std::abs(count - std::nearbyint(count)) <= rounding; }

// The least multiple of `known` that, as the copies in the lightest row, makes all weights whole.
double copies_in_lightest(std::span<const double> weights, double lightest, double known) {
  for (const double weight : weights) {
    if (weight == lightest) continue;
    const double step = known, ratio = weight / lightest;
    while (known <= most_in_lightest && !is_whole(ratio * known)) known += step;
    if (known > most_in_lightest || ratio * known > most_in_row) return not_whole;
  }
  return known;
}

}  // namespace

Copies::Copies(const TrainingRows& rows) {
  const Shards& shards = rows.problem.shards;
  const std::size_t classes = rows.class_count();
  Buffer<double> weights = rows.weights();
  const auto of_class = [&](std::size_t k) {
    return std::span(weights.data() + rows.class_start[k],
                     weights.data() + rows.class_start[k + 1]);
  };
  std::vector<double> lightest(classes, HUGE_VAL), totals(classes), counts(classes);
  for (std::size_t k = 0; k < classes; ++k) {
    double least = HUGE_VAL, sum = 0;
    for (const double one : of_class(k)) least = std::min(least, one), sum += one;
    lightest[k] = least;
    totals[k] = sum;
  }
  shards.least(lightest);
  shards.sum(totals);
  std::vector<std::vector<double>> by_shard(classes);
  for (std::size_t k = 0; k < classes; ++k)
    by_shard[k] = {copies_in_lightest(of_class(k), lightest[k], 1)};
  shards.join(by_shard);

  bool any_repeated = false;
  double squares = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    // The least common multiple of what the shards found.
    double whole = 1;
    for (const double own : by_shard[k]) {
      const double step = whole;
      while (whole <= most_in_lightest && std::fmod(whole, own) != 0) whole += step;
    }
    const double per_weight = whole / lightest[k];
    double sum = 0, own_squares = 0;
    for (double& one : of_class(k)) {
      const double count =
          whole > most_in_lightest ? 1 : static_cast<std::int64_t>(one * per_weight + 0.5);
      own_squares += one * (one / count);
      sum += one = count;
    }
    counts[k] = sum;
    squares += own_squares;
    any_repeated |= sum > of_class(k).size();
  }
  shards.sum(counts);
  if (any_repeated) of_row = std::move(weights);
  weight = DBL_MAX;
  for (std::size_t k = 0; k < classes; ++k) {
    total_weight += totals[k];
    if (counts[k] > 0) weight = std::min(weight, totals[k] / counts[k]);
  }
  effective_rows = total_weight * total_weight / shards.total(squares);
  weight = std::max(weight, least_share * total_weight / rows.size_everywhere);
}

}  // namespace adaboost

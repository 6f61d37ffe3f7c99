#include "learners/tree/leaf_order.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "platform/require.hpp"

namespace adaboost {

namespace {

// A leaf that is out of order with some leaf on the other side of a split.
struct Conflict {
  double value, weight;
  bool is_upper;
  auto operator<=>(const Conflict&) const = default;
};

struct WeightedSum {
  double weight = 0, sum = 0;
  WeightedSum operator+(const WeightedSum& other) const {
    return {weight + other.weight, sum + other.sum};
  }
};

// The value that is the weighted mean of the lower leaves above it and the upper leaves below it.
// Nothing is subtracted from a sum, so that light leaves keep their digits.
double meeting_point(std::vector<Conflict>& conflicts) {
  std::ranges::sort(conflicts);
  const double origin = conflicts[0].value;
  const auto of_side = [&](const Conflict& leaf, bool is_upper) {
    if (leaf.is_upper != is_upper) return WeightedSum{};
    return WeightedSum{leaf.weight, leaf.weight * (leaf.value - origin)};
  };
  std::vector<WeightedSum> lower_from(conflicts.size() + 1);
  for (std::size_t i = conflicts.size(); i-- > 0;)
    lower_from[i] = lower_from[i + 1] + of_side(conflicts[i], false);
  WeightedSum upper_before;
  for (std::size_t i = 1; i < conflicts.size(); ++i) {
    upper_before = upper_before + of_side(conflicts[i - 1], true);
    const WeightedSum pooled = upper_before + lower_from[i];
    const double mean = origin + pooled.sum / pooled.weight;
    if (mean <= conflicts[i].value) return std::max(mean, conflicts[i - 1].value);
  }
  return conflicts.back().value;
}

}  // namespace

void check_monotonic(std::span<const std::int8_t> signs, const Problem& problem) {
  if (signs.empty()) return;
  require(signs.size() == problem.values.columns, "Each feature needs a monotonic sign.");
  require(problem.is_regression() || problem.is_binary(),
          "Monotonic constraints need two classes or a quantity.");
  for (std::size_t feature = 0; feature < signs.size(); ++feature) {
    require(signs[feature] == 0 || problem.levels[feature] == 0,
            "Only a numeric feature can be monotonic.");
  }
}

int sign_of_split(std::span<const std::int8_t> signs, std::int32_t feature, double threshold) {
  return signs.empty() || threshold == HUGE_VAL ? 0 : signs[feature];
}

LeafOrder::LeafOrder(std::span<const std::int8_t> signs, const Trees& trees, std::size_t first) {
  if (signs.empty()) return;
  // In reverse preorder, a split finds the leaves of its two sides on top of the stack.
  std::vector<Leaves> stack;
  std::size_t leaf = (trees.feature.size() - first + 1) / 2;
  for (std::size_t node = trees.feature.size(); node-- > first;) {
    if (trees.feature[node] < 0) {
      stack.push_back({--leaf, 1});
      continue;
    }
    const Leaves left = stack.back();
    stack.pop_back();
    const Leaves right = stack.back();
    stack.back() = {left.first, left.count + right.count};
    const int sign = sign_of_split(signs, trees.feature[node], trees.threshold[node]);
    if (sign != 0) splits_.push_back(sign > 0 ? Sides{left, right} : Sides{right, left});
  }
}

// Where two sides overlap, meet(sides, least upper value, greatest lower value) gives the value
// that is to part them. Holding a side to it keeps the order within that side.
template <class Meet>
void LeafOrder::enforce(std::span<double> values, Meet meet) const {
  for (const Sides& sides : splits_) {
    const std::span<double> lower = values.subspan(sides.lower.first, sides.lower.count);
    const std::span<double> upper = values.subspan(sides.upper.first, sides.upper.count);
    const double least = std::ranges::min(upper), greatest = std::ranges::max(lower);
    if (!(least < greatest)) continue;
    const double boundary = meet(sides, least, greatest);
    for (double& value : lower) value = std::min(value, boundary);
    for (double& value : upper) value = std::max(value, boundary);
  }
}

void LeafOrder::pool(std::span<double> values, std::span<const double> weights) const {
  std::vector<Conflict> conflicts;
  enforce(values, [&](const Sides& sides, double least, double greatest) {
    conflicts.clear();
    for (const bool is_upper : {false, true}) {
      const auto [first, count] = is_upper ? sides.upper : sides.lower;
      for (std::size_t leaf = first; leaf < first + count; ++leaf) {
        if (is_upper ? values[leaf] < greatest : values[leaf] > least)
          conflicts.push_back({values[leaf], std::max(weights[leaf], DBL_MIN), is_upper});
      }
    }
    return meeting_point(conflicts);
  });
}

void LeafOrder::mend(std::span<double> votes) const {
  enforce(votes, [](const Sides&, double least, double greatest) {
    return std::abs(least) > std::abs(greatest) ? least : greatest;
  });
}

}  // namespace adaboost

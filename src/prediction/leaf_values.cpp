#include "prediction/leaf_values.hpp"

#include <cmath>

namespace adaboost {

double exact_quantum(const Model& model, const MemberRange& members) {
  if (members.trees.size() < 2) return 0;
  const Trees& trees = model.trees;
  double most = 0, least = 0;  // bounds on the sum of the sizes of a row's votes
  for (std::size_t index = 0; index < members.trees.size(); ++index) {
    const std::int64_t* start = &trees.start[members.first_tree + index];
    const bool is_stump = start[1] - start[0] <= 3;
    if (!is_stump && model.outputs > 1) return 0;
    double larger = 0, smaller = HUGE_VAL;
    for (std::int64_t node = start[0]; node < start[1]; ++node) {
      if (trees.feature[node] >= 0) continue;
      double size = 0;
      for (auto entry = trees.votes.start[node]; entry < trees.votes.start[node + 1]; ++entry) {
        size = std::max(size, std::abs(trees.votes.value[entry]));
      }
      if (!is_stump && size != 1) return 0;
      size *= std::abs(model.weight[members.trees[index]]);
      larger = std::max(larger, size);
      smaller = std::min(smaller, size);
    }
    most += larger;
    least += smaller;
  }
  if (!(most > 1e-250 && most < 1e250 && most <= 0x1p16 * least)) return 0;
  // Sums of differences between two leaves need one more bit, and rounding up another.
  return std::ldexp(1.0, std::ilogb(most) + 3 - 53);
}

LeafValues::LeafValues(const Model& model, const MemberRange& members, const Forest& forest,
                       double quantum)
    : width_(score_width(model.outputs)) {
  const Ragged& votes = model.trees.votes;
  const std::size_t leaves = forest.leaf_origin.size();
  std::size_t stored = 0, longest = 0;
  for (const std::uint32_t node : forest.leaf_origin) {
    const std::size_t length = votes.start[node + 1] - votes.start[node];
    stored += length;
    longest = std::max(longest, length);
  }
  // A list of uneven length costs a mispredicted branch, which is worth many vector additions.
  const std::size_t cells = leaves * width_;
  const bool dense = width_ == 1 || cells <= (longest > 1 ? 8 : 2) * stored ||
                     (width_ <= (longest > 1 ? 64 : 8) && cells <= 1 << 17);
  const bool lists = !dense && longest > 1;
  values_.assign((dense ? cells : lists ? stored : leaves) + table_padding, 0.0);
  if (!dense) outputs_.resize(values_.size());
  if (lists) starts_.assign(leaves + 1, 0);

  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const double weight = model.weight[members.trees[tree]];
    for (std::size_t leaf = forest.first_leaf[tree]; leaf < forest.first_leaf[tree + 1]; ++leaf) {
      const std::uint32_t node = forest.leaf_origin[leaf];
      std::size_t place = lists ? starts_[leaf] : leaf;
      for (std::int64_t entry = votes.start[node]; entry < votes.start[node + 1]; ++entry) {
        double value = weight * votes.value[entry];
        if (quantum > 0) value = std::round(value / quantum) * quantum;
        if (dense) {
          values_[leaf * width_ + votes.index[entry]] = value;
        } else {
          outputs_[place] = votes.index[entry];
          values_[place++] = value;
        }
      }
      if (lists) starts_[leaf + 1] = place;
    }
  }
}

LeafTable LeafValues::table() const {
  return {width_, values_.data(), is_dense() ? nullptr : outputs_.data(),
          starts_.empty() ? nullptr : starts_.data()};
}

std::pair<std::size_t, std::size_t> LeafValues::entries(std::size_t leaf) const {
  if (!starts_.empty()) return {starts_[leaf], starts_[leaf + 1]};
  const std::size_t length = is_dense() ? width_ : 1;
  return {leaf * length, (leaf + 1) * length};
}

bool LeafValues::same(std::size_t leaf, std::size_t other) const {
  const auto [begin, end] = entries(leaf);
  const auto [other_begin, other_end] = entries(other);
  const auto equal = [](auto* array, std::size_t a, std::size_t b, std::size_t c, std::size_t d) {
    return std::equal(array + a, array + b, array + c, array + d);
  };
  return equal(values_.data(), begin, end, other_begin, other_end) &&
         (is_dense() || equal(outputs_.data(), begin, end, other_begin, other_end));
}

void LeafValues::add(std::size_t leaf, double sign, double* scores) const {
  const auto [begin, end] = entries(leaf);
  for (std::size_t entry = begin; entry < end; ++entry) {
    scores[is_dense() ? entry - begin : outputs_[entry]] += sign * values_[entry];
  }
}

}  // namespace adaboost

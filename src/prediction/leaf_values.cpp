#include "prediction/leaf_values.hpp"

#include "prediction/quantum.hpp"

namespace adaboost {

namespace {

// A dense table stores zeros, and adds them a vector at a time. It may be this many times larger
// than the sparse one, or have this width if it is small. Lists get the larger allowance, since
// their uneven lengths cost a mispredicted branch, which takes as long as many vector additions.
struct DenseAllowance {
  std::size_t growth, width;
};
constexpr DenseAllowance instead_of_lists{8, 64}, instead_of_single_values{2, 8};
// In values: 1 MB, which a second-level cache can hold.
constexpr std::size_t small_table = 1 << 17;

bool prefers_dense(std::size_t width, std::size_t dense_size, std::size_t sparse_size,
                   bool has_lists) {
  const DenseAllowance allowed = has_lists ? instead_of_lists : instead_of_single_values;
  return width == 1 || dense_size <= allowed.growth * sparse_size ||
         (width <= allowed.width && dense_size <= small_table);
}

}  // namespace

LeafValues::LeafValues(const ModelView& model, const MemberRange& members, const Forest& forest,
                       double quantum)
    : width_(score_width(model.outputs)) {
  const RaggedView& votes = model.trees.votes;
  const std::size_t leaves = forest.leaf_origin.size();
  std::size_t stored = 0, longest = 0;
  for (const std::uint32_t node : forest.leaf_origin) {
    const std::size_t length = votes.start[node + 1] - votes.start[node];
    stored += length;
    longest = std::max(longest, length);
  }
  const std::size_t dense_size = leaves * width_;
  const bool dense = prefers_dense(width_, dense_size, stored, longest > 1);
  const bool lists = !dense && longest > 1;
  values_.assign((dense ? dense_size : lists ? stored : leaves) + table_padding, 0.0);
  if (!dense) outputs_.resize(values_.size());
  if (lists) starts_.assign(leaves + 1, 0);

  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const double weight = model.weight[members.trees[tree]];
    for (std::size_t leaf = forest.first_leaf[tree]; leaf < forest.first_leaf[tree + 1]; ++leaf) {
      const std::uint32_t node = forest.leaf_origin[leaf];
      std::size_t place = lists ? starts_[leaf] : leaf;
      for (std::int64_t entry = votes.start[node]; entry < votes.start[node + 1]; ++entry) {
        const double value = weighted_vote(weight, votes.value[entry], quantum);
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

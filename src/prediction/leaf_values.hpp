// The weighted votes of a forest's leaves.
#pragma once

#include <vector>

#include "kernels/prediction/leaves.hpp"
#include "prediction/forest.hpp"

namespace adaboost {

// Stumps, and trees whose one output is -1 or +1, are added in whatever order is fastest. That
// changes no bit once their weighted votes are multiples of one quantum, chosen so that every
// partial sum is exact. Returns that quantum, or 0 for trees that must be added in order: all
// others, a single one, and ones whose votes differ so much in size that the small would suffer.
double exact_quantum(const Model& model, const MemberRange& members);

// Scores per row in the space where they are summed.
constexpr std::size_t score_width(std::size_t outputs) {
  return outputs == 1 ? 1 : round_up(outputs, 4);
}

class LeafValues {
 public:
  LeafValues(const Model& model, const MemberRange& members, const Forest& forest, double quantum);

  LeafTable table() const;
  bool is_dense() const { return outputs_.empty(); }
  // Leaves are counted through the whole forest.
  bool same(std::size_t leaf, std::size_t other) const;
  void add(std::size_t leaf, double sign, double* scores) const;

 private:
  std::pair<std::size_t, std::size_t> entries(std::size_t leaf) const;

  std::size_t width_;
  Buffer<double> values_;
  std::vector<std::int32_t> outputs_;
  std::vector<std::size_t> starts_;
};

}  // namespace adaboost

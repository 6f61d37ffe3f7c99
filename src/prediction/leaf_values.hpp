// The weighted votes of a forest's leaves.
#pragma once

#include <vector>

#include "kernels/prediction/leaves.hpp"
#include "prediction/forest.hpp"

namespace adaboost {

// Doubles per row while scores are being summed. Several outputs are padded to whole vectors.
constexpr std::size_t score_width(std::size_t outputs) {
  return outputs == 1 ? 1 : round_up(outputs, 4);
}

// Each leaf's votes times its tree's weight, in the layout of LeafTable that adds up fastest.
class LeafValues {
 public:
  // Values are rounded to a multiple of `quantum`, unless it is 0: see exact_quantum.
  LeafValues(const ModelView& model, const MemberRange& members, const Forest& forest,
             double quantum);

  LeafTable table() const;
  bool is_dense() const { return outputs_.empty(); }
  // Whether two leaves have equal values. Leaves are numbered through the whole forest.
  bool same(std::size_t leaf, std::size_t other) const;
  // Adds a leaf's values, times `sign`, to the scores of one row.
  void add(std::size_t leaf, double sign, double* scores) const;

 private:
  // Where a leaf's values begin and end.
  std::pair<std::size_t, std::size_t> entries(std::size_t leaf) const;

  std::size_t width_;
  Buffer<double> values_;
  std::vector<std::int32_t> outputs_;
  std::vector<std::size_t> starts_;
};

}  // namespace adaboost

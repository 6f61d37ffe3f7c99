#include "prediction/member_range.hpp"

#include <algorithm>

namespace adaboost {

MemberRange::MemberRange(const ModelView& model, std::size_t begin, std::size_t end) {
  const auto kinds = model.kind.begin();
  const bool all_trees = model.trees.start.size() == model.kind.size() + 1;
  first_tree = all_trees ? begin : std::count(kinds, kinds + begin, tree_member);
  first_linear = all_trees ? 0 : std::count(kinds, kinds + begin, linear_member);
  for (std::size_t member = begin; member < end; ++member) {
    if (model.kind[member] == tree_member) trees.push_back(member);
    if (model.kind[member] == linear_member) linears.push_back(member);
  }
}

}  // namespace adaboost

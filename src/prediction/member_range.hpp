// Finds a range of members in the model's arrays of trees and of perceptrons.
#pragma once

#include <cstddef>
#include <vector>

#include "model/view.hpp"

namespace adaboost {

struct MemberRange {
  // The members begin:end. Python members are in neither list.
  MemberRange(const ModelView& model, std::size_t begin, std::size_t end);

  std::size_t first_tree, first_linear;     // indices into model.trees and model.linears
  std::vector<std::size_t> trees, linears;  // indices of members
};

}  // namespace adaboost

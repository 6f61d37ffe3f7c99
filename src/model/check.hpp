// The guard between arrays that may come from a file and code that trusts them.
#pragma once

#include "model/model.hpp"

namespace adaboost {

// Throws std::invalid_argument, naming the fault, unless the arrays form a sound model. Takes time
// in proportion to their size.
void check_model(const Model& model);

}  // namespace adaboost

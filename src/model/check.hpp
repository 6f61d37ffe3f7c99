// Validates a model that may come from a file, so that the code that reads it can trust its
// indices.
#pragma once

#include "model/view.hpp"

namespace adaboost {

// Throws std::invalid_argument, naming the fault, unless the arrays form a sound model. Takes time
// in proportion to their size.
void check_model(const ModelView& model);

}  // namespace adaboost

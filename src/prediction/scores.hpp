// Scores of a model that is still growing, for the training loop.
#pragma once

#include <cstddef>

#include "data/matrix.hpp"
#include "model/model.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// Adds the weighted votes of members begin:end, Python members apart, to `scores` (rows x outputs,
// row-major). The intercept is left out. Adding a whole model to zeros, and then its intercept,
// gives the bits of Predictor::scores.
void add_scores(const Model& model, const Matrix& matrix, std::size_t begin, std::size_t end,
                double* scores, ThreadPool& pool);

}  // namespace adaboost

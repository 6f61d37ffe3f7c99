// Scores rows on the model's own arrays. That is slower than any other way, but needs nothing
// compiled, so it serves the first rows of a forest of large trees.
#pragma once

#include "data/matrix.hpp"
#include "platform/thread_pool.hpp"
#include "prediction/destination.hpp"
#include "prediction/member_range.hpp"

namespace adaboost {

// For members without perceptrons. It reads every column of the matrix. The bits are those of
// Scorer.
void score_uncompiled(const ModelView& model, const MemberRange& members, double quantum,
                      const Matrix& matrix, const Destination& destination, ThreadPool& pool);

}  // namespace adaboost

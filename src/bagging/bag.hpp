// Bagging (Breiman 1996): each member learns from its own sample of the rows and features.
#pragma once

#include "bagging/draws.hpp"
#include "learners/learner.hpp"

namespace adaboost {

// Trains members first:n_estimators, each of weight 1.
Members bag(const Problem& problem, std::span<const LearnerOptions> learners,
            const BagOptions& options, const RunOptions& run, std::size_t first, ThreadPool& pool);

}  // namespace adaboost

// Fitting the leaves of a Newton model again, to other rows.
#pragma once

#include "boosting/options.hpp"
#include "learners/members.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// Keeps the trees' splits and weights. It starts from the best constant of these rows and, tree by
// tree, gives each leaf the rule's votes for the rows that reach it, unless there are none. The
// nodes then count these rows. Throws std::invalid_argument unless the rule takes Newton steps and
// all members are trees.
Members refit(const Problem& problem, const BoostOptions& options, const Members& members,
              ThreadPool& pool);

}  // namespace adaboost

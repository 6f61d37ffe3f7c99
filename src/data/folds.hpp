// Dealing rows into folds by their content, so that neither their order, nor their container, nor
// the shards matter, and rows that are the same stay together.
#pragma once

#include "data/problem.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// A number for each of the caller's rows, from its values of some features. Taken modulo the number
// of folds it is the row's fold.
Buffer<std::uint8_t> content_hashes(const Matrix& values, std::span<const std::int32_t> features,
                                    ThreadPool& pool);

// How many different rows the features' values can make, or infinity if that is more than `most`.
double count_combinations(const TrainingRows& rows, std::span<const std::int32_t> features,
                          double most);

// A hash of all features, for each of the caller's rows. But where repeats come by themselves, new
// rows will repeat them too. There it is a hash of the row's position among those with weight.
Buffer<std::uint8_t> row_groups(const Problem& problem, ThreadPool& pool);

}  // namespace adaboost

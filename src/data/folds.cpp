#include "data/folds.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "data/columns.hpp"
#include "platform/random.hpp"

namespace adaboost {

namespace {

// With no more possible rows than this for each that there is, chance alone makes many repeats.
constexpr double combinations_per_row = 4;
// A group above both limits is a common row, and would unbalance the folds if it stayed whole.
constexpr double common_rows = 20, common_share = 0.025;

// The same for equal values of either precision, and for every NaN.
Key bits_of_value(double value) { return std::isnan(value) ? 1 : std::bit_cast<Key>(value + 0.0); }

// A zero adds nothing, so a sparse matrix can pass over its own.
Key hash_of(double value, std::size_t place) {
  return value == 0 ? 0 : derive(bits_of_value(value), place);
}

}  // namespace

Buffer<std::uint8_t> content_hashes(const Matrix& matrix, std::span<const std::int32_t> features,
                                    ThreadPool& pool) {
  Buffer<std::uint8_t> hashes(matrix.rows, 0);
  matrix.visit([&](const auto* values) {
    // The rows of a block stay in the cache from one feature to the next.
    constexpr std::size_t block = 256;
    const std::size_t rows = matrix.is_dense() ? matrix.rows : 0;
    pool.run_ranges(rows, block, 2.0 * rows * features.size(),
                    [&](std::ptrdiff_t begin, std::ptrdiff_t end, int) {
                      for (std::size_t place = 0; place < features.size(); ++place) {
                        const auto* column = values + features[place] * matrix.column_stride;
                        for (std::ptrdiff_t row = begin; row < end; ++row)
                          hashes[row] += hash_of(column[row * matrix.row_stride], place) >> 56;
                      }
                    });
    for (std::size_t place = 0; !matrix.is_dense() && place < features.size(); ++place) {
      const std::int64_t* start = matrix.starts + features[place];
      for (std::int64_t entry = start[0]; entry < start[1]; ++entry)
        hashes[matrix.indices[entry]] += hash_of(values[entry], place) >> 56;
    }
  });
  return hashes;
}

double count_combinations(const TrainingRows& rows, std::span<const std::int32_t> features,
                          double most) {
  const Columns columns(rows);
  std::vector<Valued> items;
  double product = 1;
  for (const std::int32_t feature : features) {
    // A feature with more values than it could have categories is not counted to the end.
    const double allowed = std::min<double>(most / product, most_codes);
    std::unordered_set<Key> seen;
    std::vector<double> distinct;
    const auto note = [&](double value) {
      if (seen.size() > allowed) return;
      const bool is_new = seen.insert(bits_of_value(value)).second;
      if (is_new) distinct.push_back(value);
    };
    columns.sample(feature, rows.size(), items);
    if (items.size() < rows.size()) note(0);
    for (const Valued& item : items) note(item.value);
    std::vector<double> everywhere = distinct;
    rows.problem.communicator.join({&everywhere, 1});
    for (const double value : everywhere) note(value);
    if (seen.size() > allowed) return HUGE_VAL;
    product *= seen.size();
  }
  return product;
}

Buffer<std::uint8_t> row_groups(const Problem& problem, ThreadPool& pool) {
  // Without its classes, the problem keeps its rows in the caller's order.
  Problem unsorted = problem;
  unsorted.task = Problem::Task::targets;
  const TrainingRows rows(unsorted);
  const auto size = static_cast<double>(rows.size_everywhere);
  std::vector<std::int32_t> features(problem.values.columns);
  std::iota(features.begin(), features.end(), 0);
  const bool all_repeat =
      count_combinations(rows, features, combinations_per_row * size) < HUGE_VAL;

  Buffer<std::uint8_t> groups = content_hashes(problem.values, features, pool);
  std::array<std::int64_t, 256> counts{};
  for (const Row row : rows.order) ++counts[groups[row]];
  problem.communicator.sum(counts);
  const std::vector<std::int64_t> positions = problem.communicator.positions(rows.order);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::uint8_t& group = groups[rows.order[row]];
    if (all_repeat || counts[group] > std::max(common_rows, common_share * size))
      group = derive(0, positions[row]) >> 56;
  }
  return groups;
}

}  // namespace adaboost

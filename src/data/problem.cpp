#include "data/problem.hpp"

#include <algorithm>
#include <numeric>

#include "platform/require.hpp"

namespace adaboost {

namespace {
// A lighter row could underflow to 0 in a product, and so become absent.
constexpr double least_weight = 1e-200;
}  // namespace

void Problem::check() const {
  const std::size_t rows = values.rows;
  require(rows < std::size_t{1} << 31, "Training takes fewer than 2**31 rows.");
  require(values.columns > 0 && levels.size() == values.columns,
          "Each feature needs its number of categories.");
  require(std::ranges::all_of(levels, [](int count) { return count >= 0 && count <= most_codes; }),
          "A feature can have at most 65,000 categories.");
  static_assert(most_codes == 65'000, "The message above names the limit.");
  require(weights.size() == rows, "Each row needs a weight.");
  if (task == Task::classes) {
    std::uint32_t highest = 0;
    for (const std::uint32_t own : classes) highest = std::max(highest, own);
    require(class_count > 1 && classes.size() == rows && highest < class_count,
            "Each row needs one of at least two classes.");
  } else if (task == Task::labels) {
    require(class_count > 0 && labels.size() == rows * class_count, "Each row needs its labels.");
  } else {
    require(targets.size() == rows, "Each row needs a target.");
  }
}

TrainingRows::TrainingRows(const Problem& problem, const TrainingRows* whole)
    : problem(problem), whole_(whole) {
  const bool by_class = problem.task == Problem::Task::classes;
  const std::size_t rows = problem.values.rows, count = by_class ? problem.class_count : 1;
  // Absent rows make one more class, which is then cut off.
  const auto group = [&](std::size_t row) -> std::size_t {
    return problem.weights[row] > 0 ? (by_class ? problem.classes[row] : 0) : count;
  };
  class_start.assign(count + 2, 0);
  for (std::size_t row = 0; row < rows; ++row) ++class_start[group(row) + 1];
  std::partial_sum(class_start.begin(), class_start.end(), class_start.begin());
  std::vector<Row> next = class_start;
  order.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) order[next[group(row)]++] = static_cast<Row>(row);
  class_start.pop_back();
  order.resize(class_start.back());

  if (count > 2) {
    for (std::size_t k = 0; k < count; ++k) {
      classes.resize(class_start[k + 1], static_cast<std::int32_t>(k));
    }
  }
  all_bits.assign(words_for(size()), ~std::uint64_t{0});
  if (size() % 64 != 0) all_bits.back() >>= 64 - size() % 64;
  size_everywhere = problem.communicator.total<std::int64_t>(std::ssize(order));
  if (size_everywhere == 0) throw std::invalid_argument("No row has any weight.");
}

Buffer<double> TrainingRows::weights() const {
  Buffer<double> result(size());
  for (std::size_t row = 0; row < size(); ++row) {
    result[row] = std::max(problem.weights[order[row]], least_weight);
  }
  return result;
}

Buffer<std::uint8_t> TrainingRows::own_outputs() const {
  const std::size_t outputs = problem.outputs();
  Buffer<std::uint8_t> own(size() * outputs, 0);
  for (Row row = 0; row < size(); ++row) {
    if (problem.task == Problem::Task::labels) {
      std::copy_n(&problem.labels[order[row] * outputs], outputs, &own[row * outputs]);
    } else if (outputs == 1) {
      own[row] = row >= class_start[1];
    } else {
      own[row * outputs + classes[row]] = 1;
    }
  }
  return own;
}

Buffer<double> TrainingRows::scatter(std::span<const double> values) const {
  Buffer<double> result(problem.values.rows, 0.0);
  for (std::size_t row = 0; row < size(); ++row) result[order[row]] = values[row];
  return result;
}

}  // namespace adaboost

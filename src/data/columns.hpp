// The caller's values, a feature at a time and by training row.
//
// Infinity is read as the largest finite number of its sign, so a threshold beside it is finite.
#pragma once

#include <span>
#include <vector>

#include "data/problem.hpp"
#include "data/value_sort.hpp"

namespace adaboost {

class Columns {
 public:
  explicit Columns(const TrainingRows& rows);

  bool is_dense() const { return matrix_.is_dense(); }
  // Dense only: the values of the rows from `first` on.
  void read(std::size_t feature, std::size_t first, std::span<double> values) const;
  // Dense only: asks for some rows' values from one feature to another, if they lie close together.
  void prefetch(std::size_t first_feature, std::size_t last_feature, std::size_t begin,
                std::size_t end) const;
  // Sets each item's value from its row.
  void look_up(std::size_t feature, std::span<Valued> items) const;
  double value(std::size_t feature, Row row) const;
  // Lists the values of `size` evenly spaced rows, in order. Those that a sparse matrix does not
  // store are left out.
  void sample(std::size_t feature, std::size_t size, std::vector<Valued>& items) const;

 private:
  const Matrix& matrix_;
  std::span<const Row> order_;
  std::vector<Row> position_;  // sparse only: the inverse of the order
};

}  // namespace adaboost

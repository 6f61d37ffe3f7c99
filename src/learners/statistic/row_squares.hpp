// A sum of squares over a node's rows, from which the gain of pure noise is estimated.
#pragma once

#include "data/problem.hpp"

namespace adaboost {

class RowSquares {
 public:
  // A row that stands for several `copies` counts as that many lighter rows. Empty means one each.
  RowSquares(const TrainingRows& training, const RowSet& rows, std::span<const double> copies)
      : starts_(training.class_start), rows_(rows), copies_(copies) {}

  // These add square(row) for the node's rows.
  template <class Square>
  void add_all(Square square) {
    add(0, starts_.back(), square);
  }
  template <class Square>
  void add_class(std::size_t k, Square square) {
    add(starts_[k], starts_[k + 1], square);
  }

  double total() const { return parts_[0] + parts_[1] + parts_[2] + parts_[3]; }

 private:
  template <class Square>
  void add(std::size_t begin, std::size_t end, Square square) {
    rows_.visit(begin, end, [&, copies = copies_](const Row* rows, std::size_t count) {
      const auto term = [&](Row row) {
        return copies.empty() ? square(row) : square(row) / copies[row];
      };
      double own[4] = {};
      std::size_t i = 0;
      for (; i + 4 <= count; i += 4) {
        for (std::size_t part = 0; part < 4; ++part) own[part] += term(rows[i + part]);
      }
      for (; i < count; ++i) own[0] += term(rows[i]);
      for (std::size_t part = 0; part < 4; ++part) parts_[part] += own[part];
    });
  }

  const std::vector<Row>& starts_;
  const RowSet& rows_;
  std::span<const double> copies_;
  double parts_[4] = {};  // four sums break the chain of dependent additions
};

}  // namespace adaboost

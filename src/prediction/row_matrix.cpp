#include "prediction/row_matrix.hpp"

#include <numeric>

namespace adaboost {

RowMatrix::RowMatrix(const Matrix& given) : matrix(given) {
  if (given.layout != Matrix::Layout::sparse_columns) return;
  const std::int64_t stored = given.starts[given.columns];
  starts_.assign(given.rows + 1, 0);
  indices_.resize(stored);
  values_.resize(stored);
  for (std::int64_t entry = 0; entry < stored; ++entry) ++starts_[given.indices[entry]];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  // Each of `starts_` is now the end of its row. Filling the rows backwards moves it to the start.
  given.visit([&](const auto* values) {
    for (auto column = static_cast<std::int32_t>(given.columns) - 1; column >= 0; --column) {
      for (std::int64_t entry = given.starts[column]; entry < given.starts[column + 1]; ++entry) {
        const std::int64_t place = --starts_[given.indices[entry]];
        indices_[place] = column;
        values_[place] = values[entry];
      }
    }
  });
  matrix.layout = Matrix::Layout::sparse_rows;
  matrix.is_double = true;
  matrix.values = values_.data();
  matrix.starts = starts_.data();
  matrix.indices = indices_.data();
}

}  // namespace adaboost

#include "data/columns.hpp"

#include <algorithm>
#include <cfloat>

#include "platform/prefetch.hpp"

namespace adaboost {

namespace {
constexpr Row absent = ~Row{0};

// NaN stays as it is.
double bounded(double value) { return std::clamp(value, -DBL_MAX, DBL_MAX); }
}  // namespace

Columns::Columns(const TrainingRows& rows) : matrix_(rows.problem.values), order_(rows.order) {
  if (is_dense()) return;
  if (matrix_.layout != Matrix::Layout::sparse_columns) {
    throw std::invalid_argument("Training takes a sparse matrix by columns.");
  }
  position_.assign(matrix_.rows, absent);
  for (Row row = 0; row < order_.size(); ++row) position_[order_[row]] = row;
}

void Columns::read(std::size_t feature, std::size_t first, std::span<double> values) const {
  matrix_.visit([&](const auto* column) {
    column += static_cast<std::ptrdiff_t>(feature) * matrix_.column_stride;
    const std::ptrdiff_t stride = matrix_.row_stride;
    const Row* rows = order_.data() + first;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = column[rows[i] * stride];
  });
  for (double& value : values) value = bounded(value);
}

void Columns::prefetch(std::size_t first_feature, std::size_t last_feature, std::size_t begin,
                       std::size_t end) const {
  const std::ptrdiff_t size = matrix_.is_double ? 8 : 4, first = first_feature * size,
                       last = last_feature * size;
  if (matrix_.column_stride != 1 || last - first > 512) return;
  for (const Row row : order_.subspan(begin, end - begin)) {
    for (std::ptrdiff_t byte = first; byte < last + 64; byte += 64) {
      adaboost::prefetch<Cache::second>(matrix_.values,
                                        row * matrix_.row_stride * size + std::min(byte, last));
    }
  }
}

void Columns::look_up(std::size_t feature, std::span<Valued> items) const {
  matrix_.visit([&](const auto* values) {
    if (is_dense()) {
      values += static_cast<std::ptrdiff_t>(feature) * matrix_.column_stride;
      for (Valued& item : items) item.value = values[order_[item.row] * matrix_.row_stride];
      return;
    }
    const std::int32_t* begin = matrix_.indices + matrix_.starts[feature];
    const std::int32_t* end = matrix_.indices + matrix_.starts[feature + 1];
    for (Valued& item : items) {
      const auto row = static_cast<std::int32_t>(order_[item.row]);
      const std::int32_t* entry = std::lower_bound(begin, end, row);
      item.value = entry != end && *entry == row ? values[entry - matrix_.indices] : 0;
    }
  });
  for (Valued& item : items) item.value = bounded(item.value);
}

double Columns::value(std::size_t feature, Row row) const {
  Valued item{0, row};
  look_up(feature, {&item, 1});
  return item.value;
}

void Columns::sample(std::size_t feature, std::size_t size, std::vector<Valued>& items) const {
  const std::size_t rows = order_.size();
  items.clear();
  if (size == 0) return;
  if (is_dense()) {
    // Row i * rows / size, without the division.
    items.resize(size);
    const std::size_t step = rows / size, excess = rows % size;
    for (std::size_t i = 0, row = 0, owed = 0; i < size; ++i) {
      items[i].row = static_cast<Row>(row);
      owed += excess;
      row += step + (owed >= size);
      owed -= owed >= size ? size : 0;
    }
    look_up(feature, items);
  } else {
    matrix_.visit([&](const auto* values) {
      for (auto entry = matrix_.starts[feature]; entry < matrix_.starts[feature + 1]; ++entry) {
        const Row row = position_[matrix_.indices[entry]];
        if (row == absent) continue;
        // The row is sampled if it is i * rows / size for some i, as it would be if dense.
        if (size == rows || (row * size + rows - 1) / rows * rows / size == row) {
          items.push_back({bounded(values[entry]), row});
        }
      }
    });
    std::ranges::sort(items, {}, &Valued::row);
  }
}

}  // namespace adaboost

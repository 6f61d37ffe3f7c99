#include "model/tiles.hpp"

#include <algorithm>
#include <cmath>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

std::vector<Window> windows_of(const Slots& slots, std::int32_t width) {
  std::vector<Window> windows;
  const auto columns = static_cast<std::int32_t>(slots.of_column.size());
  if (columns < width) return windows;
  for (const std::int32_t column : slots.column) {
    if (!windows.empty() && column < windows.back().column + width) continue;
    Window window{std::min(column, columns - width), {}};
    for (std::int32_t step = 0; step < width; ++step) {
      const std::int32_t slot = slots.of_column[window.column + step];
      window.slots[step] = slot < 0 ? static_cast<std::int32_t>(slots.size()) : slot;
    }
    windows.push_back(window);
  }
  return windows;
}

Source::Way way_to_read(const Matrix& matrix) {
  if (!matrix.is_dense()) return Source::Way::sparse;
  const std::size_t row_bytes = matrix.columns * (matrix.is_double ? 8 : 4);
  if (matrix.column_stride == 1 && row_bytes >= window_bytes) return Source::Way::rows;
  return matrix.row_stride == 1 ? Source::Way::columns : Source::Way::strided;
}

}  // namespace

Slots::Slots(std::size_t columns, const std::int32_t* first, const std::int32_t* last)
    : of_column(columns, -1) {
  for (; first != last; ++first) {
    if (*first < 0 || of_column[*first] == 0) continue;
    of_column[*first] = 0;
    column.push_back(*first);
  }
  if (column.empty()) column.push_back(0);
  std::ranges::sort(column);
  for (std::int32_t slot = 0; slot < std::ssize(column); ++slot) of_column[column[slot]] = slot;
  float_windows = windows_of(*this, window_bytes / sizeof(float));
  double_windows = windows_of(*this, window_bytes / sizeof(double));
}

Source::Source(const Matrix& matrix, const Slots& slots)
    : matrix(matrix), slots(slots), way(way_to_read(matrix)) {}

template <class T>
TileReader<T>::TileReader(const Source& source, std::size_t most_rows)
    : source_(source),
      kernel_(kernels<TileKernels<T>>()),
      tile_(round_up(most_rows, group_rows) * source.slots.size() + group_rows) {
  if (most_rows >= group_rows || source.way == Source::Way::sparse) std::ranges::fill(tile_, T{0});
}

template <class T>
const T* TileReader<T>::read(std::size_t begin, std::size_t rows) {
  has_missing_ = false;
  source_.way == Source::Way::sparse ? read_sparse(begin, rows) : read_dense(begin, rows);
  return tile_.data();
}

template <class T>
void TileReader<T>::read_dense(std::size_t begin, std::size_t rows) {
  const Matrix& matrix = source_.matrix;
  const Slots& slots = source_.slots;
  const std::ptrdiff_t down = matrix.row_stride, across = matrix.column_stride;
  const T* first = static_cast<const T*>(matrix.values) + static_cast<std::ptrdiff_t>(begin) * down;
  const std::size_t groups = source_.way == Source::Way::strided ? 0 : rows / group_rows;
  if (groups > 0 && source_.way == Source::Way::rows) {
    const auto& windows = sizeof(T) == sizeof(float) ? slots.float_windows : slots.double_windows;
    has_missing_ = !kernel_.from_rows(first, down, groups, windows.data(), windows.size(),
                                      slots.size(), tile_.data());
  } else if (groups > 0) {
    kernel_.from_columns(first, across, groups, slots.column.data(), slots.size(), tile_.data());
    has_missing_ = kernel_.has_nan(tile_.data(), groups * group_rows * slots.size());
  }

  for (std::size_t row = groups * group_rows; row < rows; ++row) {
    const T* from = first + static_cast<std::ptrdiff_t>(row) * down;
    T* to = &tile_[tile_offset(row, slots.size())];
    for (const std::int32_t column : slots.column) {
      *to = from[column * across];
      if (std::isnan(*to)) has_missing_ = true;
      to += group_rows;
    }
  }
}

template <class T>
void TileReader<T>::put(std::size_t row, std::size_t slot, T value) {
  const std::size_t cell = tile_offset(row, source_.slots.size()) + slot * group_rows;
  tile_[cell] = value;
  written_.push_back(cell);
  if (std::isnan(value)) has_missing_ = true;
}

template <class T>
void TileReader<T>::read_sparse(std::size_t begin, std::size_t rows) {
  const Matrix& matrix = source_.matrix;
  const Slots& slots = source_.slots;
  const T* values = static_cast<const T*>(matrix.values);
  const std::int32_t* indices = matrix.indices;
  for (const std::size_t cell : written_) tile_[cell] = 0;
  written_.clear();

  if (matrix.layout == Matrix::Layout::sparse_rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t end = matrix.starts[begin + row + 1];
      for (std::int64_t entry = matrix.starts[begin + row]; entry < end; ++entry) {
        const std::int32_t slot = slots.of_column[indices[entry]];
        if (slot >= 0) put(row, slot, values[entry]);
      }
    }
    return;
  }
  cursors_.resize(slots.size());
  const auto first = static_cast<std::int32_t>(begin),
             last = static_cast<std::int32_t>(begin + rows);
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const std::int64_t* start = matrix.starts + slots.column[slot];
    std::int64_t entry = cursors_[slot];
    if (begin != cursor_row_) {
      entry = std::lower_bound(indices + start[0], indices + start[1], first) - indices;
    }
    for (; entry < start[1] && indices[entry] < last; ++entry) {
      put(indices[entry] - first, slot, values[entry]);
    }
    cursors_[slot] = entry;
  }
  cursor_row_ = begin + rows;
}

template class TileReader<float>;
template class TileReader<double>;

}  // namespace adaboost

#include "model/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

std::vector<Window> windows_over(const std::vector<std::int32_t>& wanted, const Slots& slots,
                                 std::int32_t width) {
  std::vector<Window> windows;
  const auto columns = static_cast<std::int32_t>(slots.of_column.size());
  for (const std::int32_t column : wanted) {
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

// Where most columns are read, reading all is faster than a second pass to look for infinity.
Slots::Windows windows_of(const Slots& slots, std::int32_t width) {
  const std::size_t columns = slots.of_column.size();
  if (columns < static_cast<std::size_t>(width)) return {};
  std::vector<Window> windows = windows_over(slots.column, slots, width);
  if (2 * windows.size() * width < columns) return {std::move(windows), false};
  std::vector<std::int32_t> all(columns);
  std::iota(all.begin(), all.end(), 0);
  return {windows_over(all, slots, width), true};
}

// Scans `lines` runs of `length` values, but not the runs that `skip` picks.
template <class T, class Skip>
void refuse_in_lines(const T* values, std::size_t lines, std::ptrdiff_t line_stride,
                     std::size_t length, std::ptrdiff_t stride, Skip skip, Team& team) {
  constexpr std::size_t piece = 1 << 13;
  const std::size_t pieces = (length + piece - 1) / piece;
  const std::size_t per_task = 16 * piece / std::clamp<std::size_t>(length, 1, piece);
  const auto scan = kernels<TileKernels<T>>().scan;
  const double work = 0.1 * static_cast<double>(lines * length);
  team.run_ranges(lines * pieces, per_task, work, [&](std::size_t first, std::size_t last, int) {
    for (std::size_t index = first; index < last; ++index) {
      const std::ptrdiff_t line = index / pieces, begin = index % pieces * piece;
      if (skip(line)) continue;
      const T* run = values + line * line_stride + begin * stride;
      const std::ptrdiff_t count = std::min(piece, length - begin);
      bool infinite = stride == 1 && scan(run, count).infinite;
      for (std::ptrdiff_t i = 0; stride != 1 && i < count; ++i) {
        infinite |= std::isinf(run[i * stride]);
      }
      if (infinite) throw InfiniteValue();
    }
  });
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

void refuse_infinity(const Matrix& matrix, Team& team) {
  const auto none = [](std::size_t) { return false; };
  matrix.visit([&](const auto* values) {
    const std::ptrdiff_t rows = matrix.rows, columns = matrix.columns;
    const std::ptrdiff_t down = matrix.row_stride, across = matrix.column_stride;
    if (!matrix.is_dense()) {
      const bool by_row = matrix.layout == Matrix::Layout::sparse_rows;
      refuse_in_lines(values, 1, 0, matrix.starts[by_row ? rows : columns], 1, none, team);
    } else if (across == 1 && down == columns) {
      refuse_in_lines(values, 1, 0, rows * columns, 1, none, team);
    } else if (std::abs(across) <= std::abs(down)) {
      refuse_in_lines(values, rows, down, columns, across, none, team);
    } else {
      refuse_in_lines(values, columns, across, rows, down, none, team);
    }
  });
}

Source::Source(const Matrix& matrix, const Slots& slots, bool checked, Team& team)
    : matrix(matrix), slots(slots), checked(checked), way(way_to_read(matrix)) {
  if (!checked || way == Way::rows || slots.size() == matrix.columns) return;
  if (way != Way::columns) {
    refuse_infinity(matrix, team);
    return;
  }
  matrix.visit([&](const auto* values) {
    const auto is_read = [&](std::size_t column) { return slots.of_column[column] >= 0; };
    refuse_in_lines(values, matrix.columns, matrix.column_stride, matrix.rows, 1, is_read, team);
  });
}

template <class T>
TileReader<T>::TileReader(const Source& source, std::size_t most_rows)
    : source_(source),
      kernel_(kernels<TileKernels<T>>()),
      tile_(round_up(most_rows, group_rows) * source.slots.size() + group_rows) {
  if (most_rows >= group_rows || source.way == Source::Way::sparse) std::ranges::fill(tile_, T{0});
}

template <class T>
const T* TileReader<T>::read(std::size_t begin, std::size_t rows) {
  found_ = {};
  source_.way == Source::Way::sparse ? read_sparse(begin, rows) : read_dense(begin, rows);
  if (found_.infinite && source_.checked) throw InfiniteValue();
  return tile_.data();
}

template <class T>
void TileReader<T>::scan(const T* values, std::size_t count) {
  const Findings found = kernel_.scan(values, count);
  found_.missing |= found.missing;
  found_.infinite |= found.infinite;
}

template <class T>
void TileReader<T>::scan_rows(const T* first, std::size_t rows) {
  const Matrix& matrix = source_.matrix;
  if (matrix.row_stride == static_cast<std::ptrdiff_t>(matrix.columns)) {
    return scan(first, rows * matrix.columns);
  }
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(rows); ++row) {
    scan(first + row * matrix.row_stride, matrix.columns);
  }
}

template <class T>
void TileReader<T>::transpose(const T* first, std::size_t groups) {
  const Slots& slots = source_.slots;
  const auto& windows = sizeof(T) == sizeof(float) ? slots.float_windows : slots.double_windows;
  const bool scan_first = source_.checked && !windows.cover_all;
  if (scan_first) scan_rows(first, groups * group_rows);
  const bool finite =
      kernel_.from_rows(first, source_.matrix.row_stride, groups, windows.list.data(),
                        windows.list.size(), slots.size(), tile_.data());
  if (finite || scan_first) return;
  if (source_.checked) return scan_rows(first, groups * group_rows);
  found_.missing = true;
}

template <class T>
void TileReader<T>::read_dense(std::size_t begin, std::size_t rows) {
  const Matrix& matrix = source_.matrix;
  const Slots& slots = source_.slots;
  const std::ptrdiff_t down = matrix.row_stride, across = matrix.column_stride;
  const T* first = static_cast<const T*>(matrix.values) + static_cast<std::ptrdiff_t>(begin) * down;
  const bool by_rows = source_.way == Source::Way::rows;
  const std::size_t groups = source_.way == Source::Way::strided ? 0 : rows / group_rows;
  if (groups > 0 && by_rows) {
    transpose(first, groups);
  } else if (groups > 0) {
    kernel_.from_columns(first, across, groups, slots.column.data(), slots.size(), tile_.data());
    scan(tile_.data(), groups * group_rows * slots.size());
  }

  for (std::size_t row = groups * group_rows; row < rows; ++row) {
    const T* from = first + static_cast<std::ptrdiff_t>(row) * down;
    T* to = &tile_[tile_offset(row, slots.size())];
    if (by_rows && source_.checked) scan(from, matrix.columns);
    for (const std::int32_t column : slots.column) {
      *to = from[column * across];
      if (!std::isfinite(*to)) scan(to, 1);
      to += group_rows;
    }
  }
}

template <class T>
void TileReader<T>::put(std::size_t row, std::size_t slot, T value) {
  const std::size_t cell = tile_offset(row, source_.slots.size()) + slot * group_rows;
  tile_[cell] = value;
  written_.push_back(cell);
  if (!std::isfinite(value)) scan(&tile_[cell], 1);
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

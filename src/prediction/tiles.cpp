#include "prediction/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

std::vector<Window> windows_of(const Slots& slots, std::size_t begin, std::size_t end,
                               std::int32_t width) {
  std::vector<Window> windows;
  const auto columns = static_cast<std::int32_t>(slots.of_column.size());
  if (columns < width) return windows;
  for (const std::int32_t column : std::span(slots.column).subspan(begin, end - begin)) {
    if (!windows.empty() && column < windows.back().column + width) continue;
    Window window{std::min(column, columns - width), {}};
    for (std::int32_t step = 0; step < width; ++step) {
      const std::int32_t slot = slots.of_column[window.column + step];
      const bool is_wanted = std::cmp_greater_equal(slot, begin) && std::cmp_less(slot, end);
      window.slots[step] = static_cast<std::int32_t>((is_wanted ? slot : end) - begin);
    }
    windows.push_back(window);
  }
  return windows;
}

Source::Way way_to_read(const Matrix& matrix, const Slots& slots) {
  if (!matrix.is_dense()) return Source::Way::sparse;
  const std::size_t row_bytes = matrix.columns * (matrix.is_double ? 8 : 4);
  // With about one wanted column to a cache line, or fewer, many lines need not be fetched.
  const bool few_wanted = row_bytes > 64 * slots.size() && row_bytes > 256;
  if (matrix.column_stride == 1 && row_bytes >= window_bytes && !few_wanted)
    return Source::Way::rows;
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
  all = strip(0, size());
}

Strip Slots::strip(std::size_t begin, std::size_t end) const {
  return {begin, end, windows_of(*this, begin, end, window_bytes / sizeof(float)),
          windows_of(*this, begin, end, window_bytes / sizeof(double))};
}

Source::Source(const Matrix& matrix, const Slots& slots)
    : matrix(matrix), slots(slots), way(way_to_read(matrix, slots)) {}

template <class T>
TileReader<T>::TileReader(const Source& source, std::size_t most_rows, std::size_t most_slots,
                          double left_to_caller)
    : source_(source),
      kernel_(kernels<TileKernels<T>>()),
      tile_(round_up(most_rows, group_rows) * most_slots + group_rows),
      left_to_caller_(left_to_caller) {
  if (most_rows >= group_rows || source.way == Source::Way::sparse) std::ranges::fill(tile_, T{0});
}

template <class T>
const T* TileReader<T>::read(std::size_t begin, std::size_t rows, const Strip& strip) {
  has_missing_ = false;
  upcoming_ = {};
  source_.way == Source::Way::sparse ? read_sparse(begin, rows) : read_dense(begin, rows, strip);
  return tile_.data();
}

// The next rows are asked for in the order of memory, which is the fastest, and each strip asks
// for its share of them. Returns the reader's part of that, and notes the caller's.
template <class T>
Upcoming TileReader<T>::share_upcoming(const T* first, std::size_t rows, const Strip& strip) {
  const std::ptrdiff_t down = source_.matrix.row_stride;
  // What lies between the rows of a narrow view is not wanted.
  if (down <= 0 || down > 2 * std::ssize(source_.slots.of_column)) return {};
  const std::ptrdiff_t bytes = rows * down * sizeof(T);
  const std::ptrdiff_t begin = bytes + bytes * strip.begin / source_.slots.size();
  const std::ptrdiff_t end = bytes + bytes * strip.end / source_.slots.size();
  const std::ptrdiff_t middle = end - static_cast<std::ptrdiff_t>(left_to_caller_ * (end - begin));
  upcoming_ = {first, middle, end};
  return {first, begin, middle};
}

template <class T>
void TileReader<T>::read_dense(std::size_t begin, std::size_t rows, const Strip& strip) {
  const Matrix& matrix = source_.matrix;
  const std::ptrdiff_t down = matrix.row_stride, across = matrix.column_stride;
  const T* first = static_cast<const T*>(matrix.values) + static_cast<std::ptrdiff_t>(begin) * down;
  const std::size_t groups = rows / group_rows, slots = strip.size();
  const std::span columns(&source_.slots.column[strip.begin], slots);
  if (groups > 0 && source_.way == Source::Way::rows) {
    const auto& windows = sizeof(T) == sizeof(float) ? strip.float_windows : strip.double_windows;
    has_missing_ = !kernel_.from_rows(first, down, groups, windows.data(), windows.size(), slots,
                                      share_upcoming(first, rows, strip), tile_.data());
  } else if (groups > 0) {
    source_.way == Source::Way::columns
        ? kernel_.from_columns(first, across, groups, columns.data(), slots, tile_.data())
        : kernel_.gather(first, down, across, groups, columns.data(), slots, tile_.data());
    has_missing_ = kernel_.has_nan(tile_.data(), groups * group_rows * slots);
  }

  for (std::size_t row = groups * group_rows; row < rows; ++row) {
    const T* from = first + static_cast<std::ptrdiff_t>(row) * down;
    T* to = &tile_[tile_offset(row, slots)];
    for (const std::int32_t column : columns) {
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

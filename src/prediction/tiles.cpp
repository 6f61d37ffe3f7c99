#include "prediction/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// A row this short is read whole: skipping part of its few cache lines would gain little.
constexpr std::size_t short_row_bytes = 4 * cache_line_bytes;

std::vector<Window> windows_of(const UsedColumns& used, std::size_t begin, std::size_t end,
                               std::int32_t width) {
  std::vector<Window> windows;
  const auto columns = static_cast<std::int32_t>(used.position_of.size());
  if (columns < width) return windows;
  for (const std::int32_t column : std::span(used.column).subspan(begin, end - begin)) {
    if (!windows.empty() && column < windows.back().column + width) continue;
    Window window{std::min(column, columns - width), {}};
    for (std::int32_t step = 0; step < width; ++step) {
      const std::int32_t position = used.position_of[window.column + step];
      const bool is_wanted =
          std::cmp_greater_equal(position, begin) && std::cmp_less(position, end);
      window.positions[step] = static_cast<std::int32_t>((is_wanted ? position : end) - begin);
    }
    windows.push_back(window);
  }
  return windows;
}

TileSource::Way way_to_read(const Matrix& matrix, const UsedColumns& used) {
  if (!matrix.is_dense()) return TileSource::Way::sparse;
  const std::size_t row_bytes = matrix.columns * (matrix.is_double ? 8 : 4);
  // With about one wanted column to a cache line, or fewer, many lines need not be fetched.
  const bool few_wanted = row_bytes > cache_line_bytes * used.size() && row_bytes > short_row_bytes;
  if (matrix.column_stride == 1 && row_bytes >= window_bytes && !few_wanted)
    return TileSource::Way::rows;
  return matrix.row_stride == 1 ? TileSource::Way::columns : TileSource::Way::strided;
}

}  // namespace

UsedColumns::UsedColumns(std::size_t columns, const std::int32_t* first, const std::int32_t* last)
    : position_of(columns, -1) {
  for (; first != last; ++first) {
    if (*first < 0 || position_of[*first] == 0) continue;
    position_of[*first] = 0;
    column.push_back(*first);
  }
  if (column.empty()) column.push_back(0);
  std::ranges::sort(column);
  for (std::int32_t position = 0; position < std::ssize(column); ++position)
    position_of[column[position]] = position;
  all = strip(0, size());
}

Strip UsedColumns::strip(std::size_t begin, std::size_t end) const {
  return {begin, end, windows_of(*this, begin, end, window_bytes / sizeof(float)),
          windows_of(*this, begin, end, window_bytes / sizeof(double))};
}

TileSource::TileSource(const Matrix& matrix, const UsedColumns& used)
    : matrix(matrix), used(used), way(way_to_read(matrix, used)) {}

template <class T>
TileReader<T>::TileReader(const TileSource& source, std::size_t most_rows,
                          std::size_t most_positions, double left_to_caller)
    : source_(source),
      kernel_(kernels<TileKernels<T>>()),
      tile_(round_up(most_rows, group_rows) * most_positions + group_rows),
      left_to_caller_(left_to_caller) {
  if (most_rows >= group_rows || source.way == TileSource::Way::sparse)
    std::ranges::fill(tile_, T{0});
}

template <class T>
const T* TileReader<T>::read(std::size_t begin, std::size_t rows, const Strip& strip) {
  has_missing_ = false;
  upcoming_ = {};
  if (source_.way == TileSource::Way::sparse) {
    read_sparse(begin, rows);
  } else {
    read_dense(begin, rows, strip);
  }
  return tile_.data();
}

// The next tile's rows are prefetched in the order of memory, which is the fastest, so each strip
// takes a consecutive share of their bytes and not its own columns. Returns the part of this
// strip's share that the reader prefetches, and stores the caller's part.
template <class T>
Upcoming TileReader<T>::share_upcoming(const T* first, std::size_t rows, const Strip& strip) {
  const std::ptrdiff_t down = source_.matrix.row_stride;
  // What lies between the rows of a narrow view is not wanted.
  if (down <= 0 || down > 2 * std::ssize(source_.used.position_of)) return {};
  const std::ptrdiff_t bytes = rows * down * sizeof(T);
  const std::ptrdiff_t begin = bytes + bytes * strip.begin / source_.used.size();
  const std::ptrdiff_t end = bytes + bytes * strip.end / source_.used.size();
  const std::ptrdiff_t middle = end - static_cast<std::ptrdiff_t>(left_to_caller_ * (end - begin));
  upcoming_ = {first, middle, end};
  return {first, begin, middle};
}

template <class T>
void TileReader<T>::read_dense(std::size_t begin, std::size_t rows, const Strip& strip) {
  const Matrix& matrix = source_.matrix;
  const std::ptrdiff_t down = matrix.row_stride, across = matrix.column_stride;
  const T* first = static_cast<const T*>(matrix.values) + static_cast<std::ptrdiff_t>(begin) * down;
  const std::size_t groups = rows / group_rows, positions = strip.size();
  const std::span columns(&source_.used.column[strip.begin], positions);
  if (groups > 0 && source_.way == TileSource::Way::rows) {
    const auto& windows = sizeof(T) == sizeof(float) ? strip.float_windows : strip.double_windows;
    has_missing_ = !kernel_.from_rows(first, down, groups, windows.data(), windows.size(),
                                      positions, share_upcoming(first, rows, strip), tile_.data());
  } else if (groups > 0) {
    if (source_.way == TileSource::Way::columns) {
      kernel_.from_columns(first, across, groups, columns.data(), positions, tile_.data());
    } else {
      kernel_.gather(first, down, across, groups, columns.data(), positions, tile_.data());
    }
    has_missing_ = kernel_.has_nan(tile_.data(), groups * group_rows * positions);
  }

  for (std::size_t row = groups * group_rows; row < rows; ++row) {
    const T* from = first + static_cast<std::ptrdiff_t>(row) * down;
    T* to = &tile_[tile_offset(row, positions)];
    for (const std::int32_t column : columns) {
      *to = from[column * across];
      if (std::isnan(*to)) has_missing_ = true;
      to += group_rows;
    }
  }
}

template <class T>
void TileReader<T>::put(std::size_t row, std::size_t position, T value) {
  const std::size_t offset = tile_offset(row, source_.used.size()) + position * group_rows;
  tile_[offset] = value;
  written_.push_back(offset);
  if (std::isnan(value)) has_missing_ = true;
}

template <class T>
void TileReader<T>::read_sparse(std::size_t begin, std::size_t rows) {
  const Matrix& matrix = source_.matrix;
  const UsedColumns& used = source_.used;
  const T* values = static_cast<const T*>(matrix.values);
  const std::int32_t* indices = matrix.indices;
  for (const std::size_t offset : written_) tile_[offset] = 0;
  written_.clear();

  if (matrix.layout == Matrix::Layout::sparse_rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t end = matrix.starts[begin + row + 1];
      for (std::int64_t entry = matrix.starts[begin + row]; entry < end; ++entry) {
        const std::int32_t position = used.position_of[indices[entry]];
        if (position >= 0) put(row, position, values[entry]);
      }
    }
    return;
  }
  cursors_.resize(used.size());
  const auto first = static_cast<std::int32_t>(begin),
             last = static_cast<std::int32_t>(begin + rows);
  for (std::size_t position = 0; position < used.size(); ++position) {
    const std::int64_t* start = matrix.starts + used.column[position];
    std::int64_t entry = cursors_[position];
    if (begin != cursor_row_) {
      entry = std::lower_bound(indices + start[0], indices + start[1], first) - indices;
    }
    for (; entry < start[1] && indices[entry] < last; ++entry) {
      put(indices[entry] - first, position, values[entry]);
    }
    cursors_[position] = entry;
  }
  cursor_row_ = begin + rows;
}

template class TileReader<float>;
template class TileReader<double>;

}  // namespace adaboost

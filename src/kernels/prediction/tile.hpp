// Copies of the columns that a model reads, laid out for vectors. A tile is groups x slots x
// group_rows: a slot is one column, and a group is that many consecutive rows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

constexpr std::size_t group_rows = 16;
constexpr std::size_t window_bytes = 16;

// Neighbouring columns of a row-major matrix, which are transposed together. A column that is not
// wanted has the slot one past the last, which a later group or the tile's padding absorbs.
struct Window {
  std::int32_t column;
  std::int32_t slots[window_bytes / sizeof(float)];
};

// Memory that a later tile will be read from. A kernel that is given some asks for it little by
// little as it works, so that it arrives meanwhile. It may lie past the end of the matrix.
struct Upcoming {
  const void* base;
  std::ptrdiff_t begin, end;  // in bytes from `base`
};

template <class T>
struct TileKernels {
  bool (*has_nan)(const T* values, std::size_t count);
  // Returns true only if all values in the windows are finite.
  bool (*from_rows)(const T* first_row, std::ptrdiff_t row_stride, std::size_t groups,
                    const Window* windows, std::size_t window_count, std::size_t slots,
                    Upcoming upcoming, T* tile);
  void (*from_columns)(const T* first_row, std::ptrdiff_t column_stride, std::size_t groups,
                       const std::int32_t* columns, std::size_t slots, T* tile);
  // For any strides. It touches no cache line that holds none of the values.
  void (*gather)(const T* first_row, std::ptrdiff_t row_stride, std::ptrdiff_t column_stride,
                 std::size_t groups, const std::int32_t* columns, std::size_t slots, T* tile);
};

}  // namespace adaboost

// Copies the columns that a model reads into a layout that suits vector instructions.
//
// - A tile holds a block of rows, as groups x positions x group_rows values.
// - A group is group_rows consecutive rows.
// - A position is a column's index in the tile. Columns that the model does not read have none.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

constexpr std::size_t cache_line_bytes = 64;
// The floats of one cache line, and of the widest vector.
constexpr std::size_t group_rows = 16;
// Shuffles are cheapest within 16 bytes of a vector.
constexpr std::size_t window_bytes = 16;

// Where a row's value at position 0 lies in a tile. It is static so that kernels may call it.
static constexpr std::size_t tile_offset(std::size_t row, std::size_t positions) {
  return row / group_rows * positions * group_rows + row % group_rows;
}

// Neighbouring columns of a row-major matrix, which are transposed together. An unwanted column
// among them is written one past the last position, where the next group overwrites it or the tile
// has padding.
struct Window {
  std::int32_t column;
  std::int32_t positions[window_bytes / sizeof(float)];
};

// Memory that a later tile will be read from. A kernel prefetches it little by little as it works.
// It may lie past the end of the matrix.
struct Upcoming {
  const void* base;
  std::ptrdiff_t begin, end;  // in bytes from `base`
};

template <class T>
struct TileKernels {
  bool (*has_nan)(const T* values, std::size_t count);
  // Fills a tile from a row-major matrix. Returns true only if all values in the windows are
  // finite.
  bool (*from_rows)(const T* first_row, std::ptrdiff_t row_stride, std::size_t groups,
                    const Window* windows, std::size_t window_count, std::size_t positions,
                    Upcoming upcoming, T* tile);
  // Fills a tile from a column-major matrix.
  void (*from_columns)(const T* first_row, std::ptrdiff_t column_stride, std::size_t groups,
                       const std::int32_t* columns, std::size_t positions, T* tile);
  // For any strides. It touches no cache line that holds none of the values.
  void (*gather)(const T* first_row, std::ptrdiff_t row_stride, std::ptrdiff_t column_stride,
                 std::size_t groups, const std::int32_t* columns, std::size_t positions, T* tile);
};

}  // namespace adaboost

// Reads rows of a matrix of any layout into tiles (see kernels/tile.hpp), so that each way of
// predicting is written for one layout.
#pragma once

#include <cstdint>
#include <vector>

#include "data/matrix.hpp"
#include "kernels/tile.hpp"
#include "platform/buffer.hpp"
#include "platform/team.hpp"

namespace adaboost {

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

// The columns that a model reads, numbered in order as slots. There is at least one.
struct Slots {
  // From the features of some nodes; negative ones are skipped.
  Slots(std::size_t columns, const std::int32_t* first, const std::int32_t* last);
  std::size_t size() const { return column.size(); }

  std::vector<std::int32_t> column;
  std::vector<std::int32_t> of_column;  // -1 where there is none
  std::vector<Window> float_windows, double_windows;
};

// A matrix to be read by tiles. Columns that have no slot are not looked at.
struct Source {
  Source(const Matrix& matrix, const Slots& slots);

  enum class Way { rows, columns, strided, sparse };
  const Matrix& matrix;
  const Slots& slots;
  Way way;
};

// One thread's tile.
template <class T>
class TileReader {
 public:
  TileReader(const Source& source, std::size_t most_rows);

  // Rows past `rows` in the tile hold unspecified values.
  const T* read(std::size_t begin, std::size_t rows);
  // Whether the last tile may hold NaN.
  bool has_missing() const { return has_missing_; }

 private:
  void read_dense(std::size_t begin, std::size_t rows);
  void read_sparse(std::size_t begin, std::size_t rows);
  void put(std::size_t row, std::size_t slot, T value);

  const Source& source_;
  const TileKernels<T>& kernel_;
  Buffer<T> tile_;
  bool has_missing_ = false;
  // Sparse input: the cells to clear before the next tile, and each column's next entry.
  std::vector<std::size_t> written_;
  std::vector<std::int64_t> cursors_;
  std::size_t cursor_row_ = SIZE_MAX;
};

// Where a row's first slot lies in a tile.
constexpr std::size_t tile_offset(std::size_t row, std::size_t slots) {
  return row / group_rows * slots * group_rows + row % group_rows;
}

}  // namespace adaboost

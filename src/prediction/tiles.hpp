// Reads rows of a matrix of any layout into tiles (see kernels/prediction/tile.hpp), so that each
// way of predicting is written for one layout.
#pragma once

#include <cstdint>
#include <vector>

#include "data/matrix.hpp"
#include "kernels/prediction/tile.hpp"
#include "platform/buffer.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

// The slots begin:end, which fill a tile by themselves.
struct Strip {
  std::size_t size() const { return end - begin; }

  std::size_t begin, end;
  std::vector<Window> float_windows, double_windows;
};

// The columns that a model reads, numbered in order as slots. There is at least one.
struct Slots {
  // From the features of some nodes; negative ones are skipped.
  Slots(std::size_t columns, const std::int32_t* first, const std::int32_t* last);
  std::size_t size() const { return column.size(); }
  Strip strip(std::size_t begin, std::size_t end) const;

  std::vector<std::int32_t> column;
  std::vector<std::int32_t> of_column;  // -1 where there is none
  Strip all;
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
  // While it reads a tile it asks for the memory of the next, but for a share `left_to_caller`.
  TileReader(const Source& source, std::size_t most_rows, std::size_t most_slots,
             double left_to_caller);
  TileReader(const Source& source, std::size_t most_rows)
      : TileReader(source, most_rows, source.slots.size(), 0) {}

  // Rows past `rows` in the tile hold unspecified values. Sparse input has only the strip of all.
  const T* read(std::size_t begin, std::size_t rows, const Strip& strip);
  const T* read(std::size_t begin, std::size_t rows) {
    return read(begin, rows, source_.slots.all);
  }
  // Whether the last tile may hold NaN.
  bool has_missing() const { return has_missing_; }
  // The caller's share of the next tile's memory.
  Upcoming upcoming() const { return upcoming_; }

 private:
  void read_dense(std::size_t begin, std::size_t rows, const Strip& strip);
  Upcoming share_upcoming(const T* first, std::size_t rows, const Strip& strip);
  void read_sparse(std::size_t begin, std::size_t rows);
  void put(std::size_t row, std::size_t slot, T value);

  const Source& source_;
  const TileKernels<T>& kernel_;
  Buffer<T> tile_;
  double left_to_caller_;
  Upcoming upcoming_{};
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

// Reads rows of a matrix of any layout into tiles, so that each way of scoring is written for one
// layout. kernels/prediction/tile.hpp defines a tile, its groups and its positions.
//
// Only the columns that the model splits on are copied. When there are so many that a tile would
// not fit the first cache, they are read a strip at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "data/matrix.hpp"
#include "kernels/prediction/tile.hpp"
#include "platform/buffer.hpp"
#include "platform/round_up.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

// A range of positions that is read into a tile of its own, and the windows that cover its columns.
struct Strip {
  std::size_t size() const { return end - begin; }

  std::size_t begin, end;
  std::vector<Window> float_windows, double_windows;
};

// The columns that a model reads. In order, they take the positions of a tile. There is at least
// one.
struct UsedColumns {
  // From the features of some nodes; negative ones are skipped.
  UsedColumns(std::size_t columns, const std::int32_t* first, const std::int32_t* last);
  std::size_t size() const { return column.size(); }
  Strip strip(std::size_t begin, std::size_t end) const;

  std::vector<std::int32_t> column;       // per position
  std::vector<std::int32_t> position_of;  // per column of the matrix; -1 if it is not used
  Strip all;
};

// A matrix, and the way to read its used columns. The other columns are not looked at.
struct TileSource {
  TileSource(const Matrix& matrix, const UsedColumns& used);

  // Transpose row-major values, copy column-major ones, gather single values, or scatter sparse
  // ones.
  enum class Way { rows, columns, strided, sparse };
  const Matrix& matrix;
  const UsedColumns& used;
  Way way;
};

// One thread's tile.
template <class T>
class TileReader {
 public:
  // While it reads a tile it prefetches the rows of the next. It leaves the share `left_to_caller`
  // of them for the caller to prefetch while it works on the tile: see `upcoming`.
  TileReader(const TileSource& source, std::size_t most_rows, std::size_t most_positions,
             double left_to_caller);
  TileReader(const TileSource& source, std::size_t most_rows)
      : TileReader(source, most_rows, source.used.size(), 0) {}

  // Returns the tile of the rows from `begin` on, valid until the next call. Its rows past `rows`
  // hold unspecified values. Sparse input is always read whole, whatever the strip.
  const T* read(std::size_t begin, std::size_t rows, const Strip& strip);
  const T* read(std::size_t begin, std::size_t rows) { return read(begin, rows, source_.used.all); }
  // Whether the last tile may hold NaN.
  bool has_missing() const { return has_missing_; }
  // The caller's share of the next tile's memory.
  Upcoming upcoming() const { return upcoming_; }

 private:
  void read_dense(std::size_t begin, std::size_t rows, const Strip& strip);
  Upcoming share_upcoming(const T* first, std::size_t rows, const Strip& strip);
  void read_sparse(std::size_t begin, std::size_t rows);
  void put(std::size_t row, std::size_t position, T value);

  const TileSource& source_;
  const TileKernels<T>& kernel_;
  Buffer<T> tile_;
  double left_to_caller_;
  Upcoming upcoming_{};
  bool has_missing_ = false;
  // Sparse input: the values to clear before the next tile, and each column's next entry.
  std::vector<std::size_t> written_;
  std::vector<std::int64_t> cursors_;
  std::size_t cursor_row_ = SIZE_MAX;
};

}  // namespace adaboost

// Lets a matrix of any layout be read row by row.
#pragma once

#include <cstdint>
#include <vector>

#include "data/matrix.hpp"
#include "platform/buffer.hpp"

namespace adaboost {

// `matrix` is the given one or, if that is sparse by columns, a copy that is sparse by rows.
class RowMatrix {
 public:
  explicit RowMatrix(const Matrix& given);
  RowMatrix(const RowMatrix&) = delete;

  Matrix matrix;

 private:
  std::vector<std::int64_t> starts_;
  Buffer<std::int32_t> indices_;
  Buffer<double> values_;
};

}  // namespace adaboost

// A view of the caller's feature values, read in place. NaN is a missing value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace adaboost {

struct Matrix {
  enum class Layout { dense, sparse_rows, sparse_columns };

  Layout layout = Layout::dense;
  bool is_double = false;
  const void* values = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  // Dense only, in elements.
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;
  // Sparse only: each row's or column's entries, with indices in range and strictly increasing.
  const std::int64_t* starts = nullptr;
  const std::int32_t* indices = nullptr;

  bool is_dense() const { return layout == Layout::dense; }

  // Calls `action` with the values as a pointer to float or to double.
  template <class Action>
  decltype(auto) visit(Action&& action) const {
    if (is_double) return action(static_cast<const double*>(values));
    return action(static_cast<const float*>(values));
  }
};

struct InfiniteValue : std::invalid_argument {
  InfiniteValue()
      : std::invalid_argument(
            "Input X contains infinity, which perceptrons cannot weigh. Clip it, or use NaN for a "
            "value that is missing.") {}
};

}  // namespace adaboost

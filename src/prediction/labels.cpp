#include "prediction/labels.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/prediction/labels.hpp"
#include "platform/dispatch.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

namespace {

// Rows whose class codes wait on the stack for their names.
constexpr std::size_t rows_at_once = 512;

// `fixed_size` is the names' size, or 0: a known size turns each copy into one instruction.
template <std::size_t fixed_size>
void copy_names(const Labels labels, const std::int32_t* codes, std::size_t begin,
                std::size_t rows) {
  const std::size_t size = fixed_size > 0 ? fixed_size : labels.size;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t code = std::min<std::size_t>(codes[row], labels.count - 1);
    std::memcpy(labels.results + (begin + row) * size, labels.names + code * size, size);
  }
}

}  // namespace

void write_labels(const Labels& labels, const double* sums, std::size_t outputs, std::size_t begin,
                  std::size_t rows) {
  const auto copy = labels.size == 8   ? copy_names<8>
                    : labels.size == 4 ? copy_names<4>
                    : labels.size == 1 ? copy_names<1>
                                       : copy_names<0>;
  const std::size_t width = score_width(outputs);
  std::int32_t codes[rows_at_once];
  for (std::size_t row = 0; row < rows; row += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, rows - row);
    kernels<LabelKernels>().label(sums + row * width, count, outputs, width, labels.threshold,
                                  codes);
    copy(labels, codes, begin + row, count);
  }
}

}  // namespace adaboost

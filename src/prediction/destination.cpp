#include "prediction/destination.hpp"

#include "prediction/leaf_values.hpp"

namespace adaboost {

void Destination::deliver(double* sums, std::size_t outputs, std::size_t begin,
                          std::size_t rows) const {
  const std::size_t width = score_width(outputs);
  for (std::size_t output = 0; intercept && output < outputs; ++output) {
    const double addend = intercept[output];
    for (std::size_t row = 0; row < rows; ++row) sums[row * width + output] += addend;
  }
  if (labels) return write_labels(*labels, sums, outputs, begin, rows);
  // Without padding between them, the rows are one run.
  const std::size_t runs = width == outputs ? 1 : rows, length = rows * outputs / runs;
  double* out = scores + begin * outputs;
  for (std::size_t run = 0; run < runs; ++run, sums += width, out += length) {
    if (add) {
      for (std::size_t at = 0; at < length; ++at) out[at] += sums[at];
    } else {
      std::copy_n(sums, length, out);
    }
  }
}

}  // namespace adaboost

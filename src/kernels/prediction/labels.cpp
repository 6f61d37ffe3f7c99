#include "kernels/prediction/labels.hpp"

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

void label(const double* scores, std::size_t rows, std::size_t outputs, std::size_t width,
           double threshold, std::int32_t* labels) {
  if (outputs == 1) {
    for (std::size_t row = 0; row < rows; ++row) labels[row] = scores[row] > threshold;
    return;
  }
  for (std::size_t row = 0; row < rows; ++row, scores += width) {
    double largest = scores[0];
    std::int32_t label = 0;
    for (std::size_t output = 1; output < outputs; ++output) {
      // Arithmetic, or the compiler would branch on it.
      label += (static_cast<std::int32_t>(output) - label) & -(scores[output] > largest);
      largest = largest > scores[output] ? largest : scores[output];
    }
    labels[row] = label;
  }
}

}  // namespace

template <>
const LabelKernels& compiled<LabelKernels, Isa::ADABOOST_ISA>() {
  static constexpr LabelKernels table{label};
  return table;
}

}  // namespace adaboost

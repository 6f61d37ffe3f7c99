#include "kernels/common/math.hpp"

#include "kernels/common/elementary.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

void exp_all(const double* in, double* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) out[i] = exp_of(in[i]);
}

void log_all(const double* in, double* out, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) out[i] = log_of(in[i]);
}

}  // namespace

template <>
const MathKernels& compiled<MathKernels, Isa::ADABOOST_ISA>() {
  static constexpr MathKernels table{exp_all, log_all};
  return table;
}

}  // namespace adaboost

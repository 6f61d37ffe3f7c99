// The scanner's monotonic constraints. kernels/training/monotonic.hpp says how they change a score.
#include <algorithm>

#include "learners/tree/split/scanner.hpp"

namespace adaboost {

void Scanner::begin_constraints(const ValueRange& range) {
  const StatisticType& type = context_->type();
  const auto in_node = [&](double value) {
    return type.value_in_node(context_->statistics, *node_sums_, value);
  };
  range_ = {in_node(range.low), in_node(range.high)};
  monotonic_kernels_ = type.monotonic_kernels();
  if (!range_.has_an_end()) return;
  excess_ = monotonic_kernels_->whole(batch(0), range_.low, range_.high) -
            monotonic_kernels_->whole(batch(0), -HUGE_VAL, HUGE_VAL);
}

// Whether a cut among bins has all the node's present values on its left, and nothing else.
bool Scanner::parts_only_missing(const Series& series, std::size_t entry) {
  for (std::size_t k = 0; k < channels_; ++k) {
    if (node_sums_->totals[k] - column(k)[entry] != series.cells->at(k, 0)) return false;
  }
  return true;
}

void Scanner::constrain(double* impurity, double* bound) {
  double* signs = &reals_[lead + sign_array * pitch_];
  bool has_signs = false;
  for (const Series& series : series_) {
    const int sign = context_->options.monotonic[series.shared.feature];
    std::fill_n(signs + series.first, series.count, sign);
    has_signs |= sign != 0;
    const Finding& shared = series.shared;
    if (sign == 0 || !series.cells || !shared.saw_missing || !shared.place.missing_right) continue;
    for (std::size_t entry = series.first + series.count;
         entry > series.first && parts_only_missing(series, entry - 1); --entry) {
      signs[entry - 1] = 0;
    }
  }
  if (!has_signs && !range_.has_an_end()) return;
  monotonic_kernels_->constrain(batch(used_), {range_.low, range_.high, signs, tie}, impurity,
                                bound);
}

}  // namespace adaboost

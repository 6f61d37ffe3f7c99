// Turns scores into class names.
#pragma once

#include <cstddef>

namespace adaboost {

// With one output, a row gets the second name if its score is above `threshold`, and otherwise the
// first. With more, it gets the name of its first largest score. Where there are too few names, the
// last stands in for the rest.
struct Labels {
  double threshold;
  const std::byte* names;  // `count` names of `size` bytes each
  std::size_t count, size;
  std::byte* results;  // one name per row
};

// Writes the results of `rows` rows from `begin` on. `sums` is rows x score_width(outputs).
void write_labels(const Labels& labels, const double* sums, std::size_t outputs, std::size_t begin,
                  std::size_t rows);

}  // namespace adaboost

#include "prediction/perceptrons.hpp"

#include <cmath>
#include <numeric>

#include "kernels/common/category.hpp"
#include "platform/dispatch.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

RowMatrix::RowMatrix(const Matrix& given) : matrix(given) {
  if (given.layout != Matrix::Layout::sparse_columns) return;
  const std::int64_t stored = given.starts[given.columns];
  starts_.assign(given.rows + 1, 0);
  indices_.resize(stored);
  values_.resize(stored);
  for (std::int64_t entry = 0; entry < stored; ++entry) ++starts_[given.indices[entry]];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  given.visit([&](const auto* values) {
    for (auto column = static_cast<std::int32_t>(given.columns); column-- > 0;) {
      for (std::int64_t entry = given.starts[column]; entry < given.starts[column + 1]; ++entry) {
        const std::int64_t place = --starts_[given.indices[entry]];
        indices_[place] = column;
        values_[place] = values[entry];
      }
    }
  });
  matrix.layout = Matrix::Layout::sparse_rows;
  matrix.is_double = true;
  matrix.values = values_.data();
  matrix.starts = starts_.data();
  matrix.indices = indices_.data();
}

Perceptrons::Perceptrons(const Model& model, const MemberRange& members)
    : levels_(model.levels), outputs_(model.outputs), width_(members.linears.size() * outputs_) {
  const Linears& linears = model.linears;
  const std::size_t features = levels_.size(), first = members.first_linear;
  for (const std::size_t member : members.linears) weights_.push_back(model.weight[member]);
  intercepts_.assign(&linears.intercept[first * outputs_],
                     &linears.intercept[first * outputs_] + width_);
  std::size_t lines = 0;
  for (std::size_t feature = 0; feature < features; ++feature) {
    first_line_.push_back(lines);
    lines += std::max(levels_[feature], 1) + 1;
    if (levels_[feature] > 0) categorical_.push_back(static_cast<std::int32_t>(feature));
  }
  lines_.resize(lines * width_);
  const std::size_t inputs = lines - features;
  const double* from = &linears.coef[first * outputs_ * inputs];
  double* to = lines_.data();
  for (std::size_t feature = 0; feature < features; ++feature) {
    for (std::int32_t level = std::max(levels_[feature], 1); level > 0; --level, ++from) {
      for (std::size_t at = 0; at < width_; ++at) *to++ = from[at * inputs];
    }
    for (std::size_t at = 0; at < width_; ++at, ++to) {
      const double fill = linears.fill[(first + at / outputs_) * features + feature];
      *to = levels_[feature] > 0 ? 0 : *(to - width_) * fill;
    }
  }
}

double Perceptrons::row_cost(const Matrix& matrix) const {
  const std::size_t entries =
      matrix.is_dense() ? matrix.columns
                        : matrix.starts[matrix.rows] / std::max<std::size_t>(matrix.rows, 1);
  return static_cast<double>((entries + 8) * (width_ + 16)) / 16;
}

inline Term Perceptrons::term(std::size_t feature, double value) const {
  const double* line = &lines_[first_line_[feature] * width_];
  const std::int32_t levels = levels_[feature];
  if (levels == 0) return std::isnan(value) ? Term{line + width_, 1} : Term{line, value};
  return {line + code_of(value, levels) * width_, 1};
}

Perceptrons::Worker::Worker(const Perceptrons& perceptrons, const RowMatrix& rows)
    : plan_(perceptrons),
      matrix_(rows.matrix),
      margins_(plan_.width_),
      classes_(plan_.weights_.size()) {}

const std::int32_t* Perceptrons::Worker::classes(std::size_t row) {
  std::size_t count = 0;
  // Leaving out a zero changes no sum, so dense and sparse rows give the same bits.
  const auto put = [&](std::size_t feature, double value) {
    const Term term = plan_.term(feature, value);
    terms_[count] = term;
    count += term.value != 0;
  };
  matrix_.visit([&](const auto* values) {
    if (matrix_.is_dense()) {
      room(terms_, matrix_.columns);
      values += static_cast<std::ptrdiff_t>(row) * matrix_.row_stride;
      for (std::size_t column = 0; column < matrix_.columns; ++column) {
        put(column, values[static_cast<std::ptrdiff_t>(column) * matrix_.column_stride]);
      }
      return;
    }
    // An entry that is not stored is 0, which in a categorical column is a level like any other.
    const std::int64_t begin = matrix_.starts[row], end = matrix_.starts[row + 1];
    room(terms_, end - begin + plan_.categorical_.size());
    auto absent = plan_.categorical_.begin();
    const auto last = plan_.categorical_.end();
    for (std::int64_t entry = begin; entry < end; ++entry) {
      const std::int32_t column = matrix_.indices[entry];
      for (; absent != last && *absent <= column; ++absent) {
        if (*absent < column) put(*absent, 0);
      }
      put(column, values[entry]);
    }
    for (; absent != last; ++absent) put(*absent, 0);
  });
  kernels<LinearKernels>().margins(terms_.data(), count, plan_.intercepts_.data(), plan_.width_,
                                   margins_.data());
  // Infinity leaves no margin finite, so other rows are spared the search for it.
  const auto is_infinite = [](const Term& term) { return std::isinf(term.value); };
  if (!std::isfinite(margins_[0]) &&
      std::any_of(terms_.data(), terms_.data() + count, is_infinite)) {
    throw InfiniteValue();
  }
  kernels<LabelKernels>().label(margins_.data(), classes_.size(), plan_.outputs_, plan_.outputs_, 0,
                                classes_.data());
  return classes_.data();
}

// A lone margin has no others to share a vector with, so several rows take turns.
template <std::size_t rows>
void Perceptrons::Worker::add_abreast(std::size_t begin, double* scores) {
  double margins[rows] = {};
  matrix_.visit([&](const auto* values) {
    const std::ptrdiff_t stride = matrix_.row_stride;
    values += static_cast<std::ptrdiff_t>(begin) * stride;
    const double* line = plan_.lines_.data();
    for (std::ptrdiff_t column = 0; column < std::ssize(plan_.levels_); ++column, line += 2) {
      for (std::ptrdiff_t row = 0; row < std::ptrdiff_t{rows}; ++row) {
        const double value = values[row * stride + column * matrix_.column_stride];
        margins[row] += std::isnan(value) ? line[1] : value * line[0];
      }
    }
  });
  for (std::size_t row = 0; row < rows; ++row) {
    if (!std::isfinite(margins[row])) classes(begin + row);  // which refuses infinity
    scores[row] += plan_.weights_[0] * (2 * (margins[row] + plan_.intercepts_[0] > 0) - 1);
  }
}

void Perceptrons::Worker::add(std::size_t begin, std::size_t rows, double* scores, ThreadPool& pool,
                              int thread) {
  if (plan_.width_ == 1 && matrix_.is_dense() && plan_.categorical_.empty()) {
    constexpr std::size_t abreast = 8;
    for (; rows >= abreast; rows -= abreast, begin += abreast, scores += abreast)
      add_abreast<abreast>(begin, scores);
  }
  const std::size_t outputs = plan_.outputs_;
  const bool slow_rows = plan_.lines_.size() > 1 << 18;
  for (std::size_t row = 0; row < rows; ++row, scores += score_width(outputs)) {
    const std::int32_t* named = classes(begin + row);
    if (outputs == 1) {
      double score = *scores;
      for (const double weight : plan_.weights_) score += weight * (2 * *named++ - 1);
      *scores = score;
    } else {
      for (const double weight : plan_.weights_) scores[*named++] += weight;
    }
    if (slow_rows) pool.check(thread);
  }
}

}  // namespace adaboost

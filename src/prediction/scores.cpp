#include "prediction/scores.hpp"

#include "prediction/quantum.hpp"
#include "prediction/scorer.hpp"

namespace adaboost {

namespace {

// Early stopping adds one stump a round. Up to this many rows, a plain loop on one thread takes
// less time than compiling a Scorer would.
constexpr std::size_t most_rows_uncompiled = 1 << 14;

bool is_one_numeric_stump(const Model& model) {
  const Trees& trees = model.trees;
  return model.kind.size() == 1 && trees.feature.size() == 3 && model.levels[trees.feature[0]] == 0;
}

template <class T>
void add_stump(const Model& model, const T* values, const Matrix& matrix, double* scores) {
  const Trees& trees = model.trees;
  const std::size_t outputs = model.outputs;
  std::vector<double> votes(2 * outputs);
  for (std::size_t side = 0; side < 2; ++side) {
    for (auto entry = trees.votes.start[side + 1]; entry < trees.votes.start[side + 2]; ++entry) {
      votes[side * outputs + trees.votes.index[entry]] = model.weight[0] * trees.votes.value[entry];
    }
  }
  const T* column = values + trees.feature[0] * matrix.column_stride;
  const std::ptrdiff_t rows = matrix.rows, stride = matrix.row_stride;
  const T threshold = narrow<T>(trees.threshold[0]);
  const auto add = [&](auto width, auto goes_right) {
    for (std::ptrdiff_t row = 0; row < rows; ++row, scores += width) {
      const double* vote = &votes[goes_right(column[row * stride]) * width];
      for (std::size_t output = 0; output < width; ++output) scores[output] += vote[output];
    }
  };
  const auto add_outputs = [&](auto width) {
    if (trees.missing_left[0]) {
      add(width, [=](T value) { return goes_right_of<true>(value, threshold); });
    } else {
      add(width, [=](T value) { return goes_right_of<false>(value, threshold); });
    }
  };
  // A width that is known when compiling removes the loop over outputs.
  if (outputs == 1) {
    add_outputs(std::integral_constant<std::size_t, 1>());
  } else {
    add_outputs(outputs);
  }
}

}  // namespace

void add_scores(const Model& model, const Matrix& matrix, std::size_t begin, std::size_t end,
                double* scores, ThreadPool& pool) {
  if (begin < end && matrix.is_dense() && matrix.rows <= most_rows_uncompiled &&
      is_one_numeric_stump(model)) {
    return matrix.visit([&](const auto* values) { add_stump(model, values, matrix, scores); });
  }
  const ModelView view(model);
  const MemberRange members(view, begin, end);
  if (members.trees.empty() && members.linears.empty()) return;
  const double quantum = exact_quantum(view, members);
  Scorer(view, members, quantum).score(matrix, {.scores = scores, .add = true}, pool);
}

}  // namespace adaboost

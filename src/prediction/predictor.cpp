#include "prediction/predictor.hpp"

#include <stdexcept>
#include <string>

#include "platform/require.hpp"
#include "prediction/blocks.hpp"
#include "prediction/median.hpp"
#include "prediction/quantum.hpp"

namespace adaboost {

namespace {

// Rows that a thread takes at a time for the votes of perceptrons, which need no tile.
constexpr std::size_t perceptron_block_rows = 16;

// Sends every row down the first `trees` trees, a block of rows at a time. For each row and tree it
// calls put(the tree's scratch, the block's first row, row within the block, tree, leaf), and after
// each block finish(scratch, first row, rows, thread).
//
// `scratch_per_row` is 0, or `trees` for scratch space that is laid out as trees x rows.
template <class Put, class Finish>
void each_leaf(const Scorer& scorer, const Matrix& matrix, std::size_t trees,
               std::size_t scratch_per_row, ThreadPool& pool, Put put, Finish finish) {
  const TileSource source(matrix, scorer.forest.used);
  const std::size_t extra_bytes = trees * sizeof(double);
  const std::size_t block = scorer.traversal.block_rows(matrix, extra_bytes, pool.size());
  matrix.visit([&]<class T>(const T*) {
    struct State {
      Traversal::PerThread<T> per_thread;
      Buffer<double> scratch;
    };
    const auto make = [&] {
      return State{{scorer.traversal, source, block}, Buffer<double>(block * scratch_per_row)};
    };
    each_block(matrix.rows, block, 2 * scorer.forest.steps_per_row, pool, make,
               [&](State& state, std::size_t begin, std::size_t rows, int thread) {
                 double* scratch = state.scratch.data();
                 const auto visit = [&](std::size_t first_tree, std::size_t first_row,
                                        const Reached<std::uint32_t> reached) {
                   for (std::size_t tree = 0; tree < reached.trees; ++tree) {
                     const std::uint32_t* numbers = reached.numbers + tree * reached.pitch;
                     const std::size_t first = reached.first_leaf[tree];
                     for (std::size_t row = 0; row < reached.rows; ++row) {
                       put(scratch + (first_tree + tree) * rows * (scratch_per_row > 0), begin,
                           first_row + row, first_tree + tree, first + numbers[row]);
                     }
                   }
                 };
                 state.per_thread.traverse(begin, rows, trees, pool, thread, visit);
                 finish(scratch, begin, rows, thread);
               });
  });
}

constexpr auto no_finish = [](auto...) {};

}  // namespace

Predictor::Predictor(Model model)
    : model_(std::move(model)),
      quantum_(exact_quantum(model_, MemberRange(model_, 0, model_.kind.size()))),
      row_work_(model_.trees.feature.size() + model_.linears.coef.size() + model_.levels.size() +
                model_.outputs) {
  if (std::ranges::any_of(model_.intercept, [](double value) { return value != 0; })) {
    intercept_ = model_.intercept.data();
  }
  // No prediction reads these, and they are half of a large model.
  model_.trees.sums = {};
  model_.trees.impurity = std::vector<double>();
}

void Predictor::check_columns(const Matrix& matrix) const {
  if (matrix.columns == model_.levels.size()) return;
  throw std::invalid_argument("X has " + std::to_string(matrix.columns) +
                              " features, but the model expects " +
                              std::to_string(model_.levels.size()) + ".");
}

const Scorer& Predictor::whole(const Matrix& matrix) const {
  check_columns(matrix);
  return whole_.get(
      [&] { return Scorer(model_, MemberRange(model_, 0, model_.kind.size()), quantum_); });
}

const std::vector<double>& Predictor::leaf_votes(const Forest& forest) const {
  require(model_.outputs == 1, "Only a model with one output has one vote per member.");
  return leaf_votes_.get([&] {
    const Ragged& votes = model_.trees.votes;
    std::vector<double> values;
    values.reserve(forest.leaf_origin.size());
    for (const std::uint32_t node : forest.leaf_origin) {
      values.push_back(votes.start[node] < votes.start[node + 1] ? votes.value[votes.start[node]]
                                                                 : 0);
    }
    return values;
  });
}

void Predictor::scores(const Matrix& matrix, std::size_t begin, std::size_t end, double* scores,
                       ThreadPool& pool) const {
  require(begin <= end && end <= model_.kind.size(), "The range of members is out of bounds.");
  const Scorer::Destination destination{.scores = scores,
                                        .intercept = begin == 0 ? intercept_ : nullptr};
  if (end - begin == model_.kind.size()) {
    whole(matrix).score(matrix, destination, pool);
  } else {
    check_columns(matrix);
    const Scorer scorer(model_, MemberRange(model_, begin, end), quantum_);
    scorer.score(matrix, destination, pool);
  }
}

void Predictor::labels(const Matrix& matrix, const Labels& labels, ThreadPool& pool) const {
  whole(matrix).score(matrix, {.labels = &labels, .intercept = intercept_}, pool);
}

void Predictor::votes(const Matrix& matrix, std::size_t end, double* votes,
                      ThreadPool& pool) const {
  require(end <= model_.kind.size(), "The range of members is out of bounds.");
  const Scorer& scorer = whole(matrix);
  const double* values = leaf_votes(scorer.forest).data();
  const MemberRange members(model_, 0, end);
  if (members.trees.size() < end) std::fill_n(votes, matrix.rows * end, 0.0);
  const auto put = [&](double*, std::size_t begin, std::size_t row, std::size_t tree,
                       std::size_t leaf) {
    votes[(begin + row) * end + members.trees[tree]] = values[leaf];
  };
  each_leaf(scorer, matrix, members.trees.size(), 0, pool, put, no_finish);
  if (members.linears.empty()) return;
  const RowMatrix by_rows(matrix);
  each_block(
      matrix.rows, perceptron_block_rows, scorer.perceptrons->row_cost(by_rows.matrix), pool,
      [&] { return Perceptrons::PerThread(*scorer.perceptrons, by_rows); },
      [&](Perceptrons::PerThread& per_thread, std::size_t begin, std::size_t rows, int) {
        for (std::size_t row = begin; row < begin + rows; ++row) {
          const std::int32_t* named = per_thread.classes(row);
          for (const std::size_t member : members.linears) {
            votes[row * end + member] = 2 * *named++ - 1;
          }
        }
      });
}

void Predictor::medians(const Matrix& matrix, double* medians, ThreadPool& pool) const {
  const Scorer& scorer = whole(matrix);
  const std::size_t trees = scorer.forest.trees.size();
  require(trees > 0 && trees == model_.kind.size(), "Only a model of trees has medians.");
  const double* values = leaf_votes(scorer.forest).data();
  const auto put = [&](double* votes, std::size_t, std::size_t row, std::size_t, std::size_t leaf) {
    votes[row] = values[leaf];
  };
  const auto finish = [&](const double* votes, std::size_t begin, std::size_t rows, int thread) {
    ThreadPool alone(pool, thread);
    weighted_medians({votes, rows, 1, static_cast<std::ptrdiff_t>(rows)}, model_.weight,
                     medians + begin, alone);
  };
  each_leaf(scorer, matrix, trees, trees, pool, put, finish);
}

void Predictor::leaves(const Matrix& matrix, std::int32_t* leaves, ThreadPool& pool) const {
  const Scorer& scorer = whole(matrix);
  const Forest& forest = scorer.forest;
  const auto put = [&](double*, std::size_t begin, std::size_t row, std::size_t tree,
                       std::size_t leaf) {
    leaves[(begin + row) * forest.trees.size() + tree] =
        static_cast<std::int32_t>(forest.leaf_origin[leaf] - forest.trees[tree].root);
  };
  each_leaf(scorer, matrix, forest.trees.size(), 0, pool, put, no_finish);
}

void Predictor::shapley(const Matrix& matrix, double* values, double* base,
                        ThreadPool& pool) const {
  const Scorer& scorer = whole(matrix);
  require(scorer.forest.trees.size() == model_.kind.size(),
          "Only a model of trees has exact Shapley values.");
  const Explainer& explainer = explainer_.get([&] { return Explainer(model_, scorer.forest); });
  explainer.explain(matrix, values, pool);
  std::ranges::copy(explainer.base(), base);
}

}  // namespace adaboost

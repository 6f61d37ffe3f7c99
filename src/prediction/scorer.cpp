#include "prediction/scorer.hpp"

#include <cstring>

#include "platform/dispatch.hpp"
#include "prediction/blocks.hpp"

namespace adaboost {

namespace {

// Below this many rows, walking is faster than sweeping, and than setting a sweep up.
constexpr std::size_t least_rows_to_sweep = 16, least_rows_to_set_up = 64;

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

void write_labels(const Labels& labels, const double* sums, std::size_t outputs, std::size_t begin,
                  std::size_t rows) {
  const auto copy = labels.size == 8   ? copy_names<8>
                    : labels.size == 4 ? copy_names<4>
                    : labels.size == 1 ? copy_names<1>
                                       : copy_names<0>;
  const std::size_t width = score_width(outputs);
  std::int32_t codes[sweep_rows];
  for (std::size_t row = 0; row < rows; row += sweep_rows) {
    const std::size_t count = std::min(sweep_rows, rows - row);
    kernels<LabelKernels>().label(sums + row * width, count, outputs, width, labels.cut, codes);
    copy(labels, codes, begin + row, count);
  }
}

}  // namespace

Scorer::Scorer(const Model& model, const MemberRange& members, double quantum)
    : forest(model, members),
      walker(forest),
      perceptrons(members.linears.empty() ? std::nullopt
                                          : std::make_optional<Perceptrons>(model, members)),
      outputs_(model.outputs),
      any_order_(quantum > 0),
      can_sweep_(BatchScorer::suits(forest, any_order_)),
      can_list_(any_order_ && outputs_ == 1 && forest.most_leaves <= 2 &&
                forest.category_splits.empty() && !perceptrons),
      values_(model, members, forest, quantum) {}

void Scorer::score(const Matrix& matrix, const Target& target, ThreadPool& pool) const {
  const bool few = can_list_ && matrix.is_dense() && matrix.rows < least_rows_to_sweep;
  matrix.visit([&]<class T>(const T* values) {
    few ? score_few(values, matrix, target) : score_as<T>(matrix, target, pool);
  });
}

template <class T>
void Scorer::score_few(const T* values, const Matrix& matrix, const Target& target) const {
  const StumpList& stumps = stump_list_.get([&] { return StumpList(forest, values_); });
  for (std::size_t index = 0; index < matrix.rows; ++index) {
    const T* row = values + static_cast<std::ptrdiff_t>(index) * matrix.row_stride;
    double score = stumps.score(row, matrix.column_stride);
    deliver(&score, index, 1, target);
  }
}

template <class T>
void Scorer::score_as(const Matrix& matrix, const Target& target, ThreadPool& pool) const {
  const Source source(matrix, forest.slots);
  const std::size_t width = score_width(outputs_);
  std::optional<RowMatrix> by_rows;
  if (perceptrons) by_rows.emplace(matrix);
  double row_cost = static_cast<double>(width) / 2;
  // A column that is read costs at most a cache line, which is 16 floats.
  const std::size_t fetched = std::min(matrix.columns, 16 * forest.slots.size());
  row_cost += matrix.is_dense() ? static_cast<double>(fetched) / 8 : 30;
  if (perceptrons) row_cost += perceptrons->row_cost(by_rows->matrix);

  const auto run = [&](std::size_t block, auto make_worker, auto add_trees) {
    struct State {
      decltype(make_worker()) trees;
      std::optional<Perceptrons::Worker> linear;
      Buffer<double> sums;
    };
    const auto make = [&] {
      return State{make_worker(),
                   perceptrons ? std::make_optional<Perceptrons::Worker>(*perceptrons, *by_rows)
                               : std::nullopt,
                   Buffer<double>(std::min(block, matrix.rows) * width)};
    };
    each_block(matrix.rows, block, row_cost, pool, make,
               [&](State& state, std::size_t begin, std::size_t rows, int thread) {
                 double* sums = state.sums.data();
                 std::fill_n(sums, rows * width, 0.0);
                 add_trees(state.trees, begin, rows, sums, thread);
                 if (state.linear) state.linear->add(begin, rows, sums, pool, thread);
                 deliver(sums, begin, rows, target);
               });
  };

  if (can_sweep_ &&
      matrix.rows >= (sweeper_.is_built() ? least_rows_to_sweep : least_rows_to_set_up)) {
    const BatchScorer& sweeper =
        sweeper_.get([&] { return BatchScorer(forest, values_, any_order_); });
    row_cost += sweeper.row_cost();
    run(
        sweep_rows, [&] { return BatchScorer::Worker<T>(sweeper, source); },
        [&](auto& worker, std::size_t begin, std::size_t rows, double* sums, int thread) {
          worker.add(begin, rows, sums, pool, thread);
        });
    return;
  }
  const std::size_t block = walker.block_rows(matrix, width * sizeof(double), pool.size());
  const auto add_leaves = kernels<LeafKernels<std::uint32_t>>().add;
  const LeafTable table = values_.table();
  row_cost += forest.steps_per_row;
  run(
      block, [&] { return Traversal::Worker<T>(walker, source, block); },
      [&](auto& worker, std::size_t begin, std::size_t rows, double* sums, int thread) {
        worker.walk(begin, rows, forest.trees.size(), pool, thread,
                    [&](std::size_t, std::size_t row, const auto& reached) {
                      add_leaves(table, reached, sums + row * width);
                    });
      });
}

void Scorer::deliver(double* sums, std::size_t begin, std::size_t rows,
                     const Target& target) const {
  const std::size_t width = score_width(outputs_);
  for (std::size_t output = 0; target.intercept && output < outputs_; ++output) {
    const double intercept = target.intercept[output];
    for (std::size_t row = 0; row < rows; ++row) sums[row * width + output] += intercept;
  }
  if (target.labels) return write_labels(*target.labels, sums, outputs_, begin, rows);
  // Without padding between them, the rows are one run.
  const std::size_t runs = width == outputs_ ? 1 : rows, length = rows * outputs_ / runs;
  double* scores = target.scores + begin * outputs_;
  for (std::size_t run = 0; run < runs; ++run, sums += width, scores += length) {
    if (target.add) {
      for (std::size_t at = 0; at < length; ++at) scores[at] += sums[at];
    } else {
      std::copy_n(sums, length, scores);
    }
  }
}

}  // namespace adaboost

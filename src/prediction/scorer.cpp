#include "prediction/scorer.hpp"

#include "platform/dispatch.hpp"
#include "prediction/blocks.hpp"

namespace adaboost {

namespace {

// Below this many rows, the other ways are faster than a batch scorer that is already compiled.
constexpr std::size_t least_rows_to_batch = 16;
// Below this many, they are faster than compiling one.
constexpr std::size_t least_rows_to_compile = 64;
// Compiling a node for batches takes about as long as batches save this many rows in one tree.
constexpr double rows_to_compile_a_node = 4;
// A column that is read brings at most one cache line of its neighbours with it.
constexpr std::size_t floats_per_line = cache_line_bytes / sizeof(float);
// Rough costs of reading the input, in nanoseconds. They only decide how many threads work.
constexpr double dense_value_cost = 0.125, sparse_row_cost = 30;

}  // namespace

Scorer::Scorer(const ModelView& model, const MemberRange& members, double quantum)
    : forest(model, members),
      traversal(forest),
      perceptrons(members.linears.empty() ? std::nullopt
                                          : std::make_optional<Perceptrons>(model, members)),
      outputs_(model.outputs),
      any_order_(quantum > 0),
      can_list_(any_order_ && outputs_ == 1 && forest.most_leaves <= 2 &&
                forest.category_splits.empty() && !perceptrons),
      values_(model, members, forest, quantum) {}

void Scorer::score(const Matrix& matrix, const Destination& destination, ThreadPool& pool) const {
  matrix.visit([&]<class T>(const T* values) {
    const bool is_done = score_in_place(values, matrix, destination);
    if (!is_done) score_tiles<T>(matrix, destination, pool);
  });
}

const BatchScorer* Scorer::batch_scorer_for(std::size_t rows) const {
  if (rows < least_rows_to_batch) return nullptr;
  if (!batch_scorer_.is_built()) {
    if (rows < least_rows_to_compile) return nullptr;
    rows_seen_.add(rows);
    if (!rows_seen_.repays(rows_to_compile_a_node, forest.nodes.size(), forest.trees.size()))
      return nullptr;
  }
  const auto& scorer =
      batch_scorer_.get([&] { return BatchScorer::compile(forest, values_, any_order_); });
  return scorer && scorer->beats_traversal(rows) ? scorer.get() : nullptr;
}

const TreeLanes* Scorer::tree_lanes_for(std::size_t rows) const {
  if (rows >= least_rows_to_batch || perceptrons || !TreeLanes::is_available()) return nullptr;
  const auto& lanes = tree_lanes_.get([&] { return TreeLanes::compile(forest, values_); });
  return lanes ? &*lanes : nullptr;
}

template <class T>
bool Scorer::score_in_place(const T* values, const Matrix& matrix,
                            const Destination& destination) const {
  if (!matrix.is_dense()) return false;
  const auto row = [&](std::size_t index) {
    return values + static_cast<std::ptrdiff_t>(index) * matrix.row_stride;
  };
  if (can_list_ && matrix.rows < least_rows_to_batch) {
    const StumpList& stumps = stump_list_.get([&] { return StumpList(forest, values_); });
    for (std::size_t index = 0; index < matrix.rows; ++index) {
      double score = stumps.score(row(index), matrix.column_stride);
      destination.deliver(&score, 1, index, 1);
    }
    return true;
  }
  const TreeLanes* lanes = tree_lanes_for(matrix.rows);
  if (!lanes) return false;
  for (std::size_t index = 0; index < matrix.rows; ++index) {
    double sums[TreeLanes::most_width];
    std::fill_n(sums, score_width(outputs_), 0.0);
    lanes->add(row(index), matrix.column_stride, sums);
    destination.deliver(sums, outputs_, index, 1);
  }
  return true;
}

template <class T>
void Scorer::score_tiles(const Matrix& matrix, const Destination& destination,
                         ThreadPool& pool) const {
  const TileSource source(matrix, forest.used);
  const std::size_t width = score_width(outputs_);
  std::optional<RowMatrix> by_rows;
  if (perceptrons) by_rows.emplace(matrix);
  double row_cost = static_cast<double>(width) / 2;
  const std::size_t fetched = std::min(matrix.columns, floats_per_line * forest.used.size());
  row_cost += matrix.is_dense() ? static_cast<double>(fetched) * dense_value_cost : sparse_row_cost;
  if (perceptrons) row_cost += perceptrons->row_cost(by_rows->matrix);

  // Scores all blocks. make_trees() gives a thread its state for the trees, and add_trees uses it.
  const auto run = [&](std::size_t block, auto make_trees, auto add_trees) {
    struct State {
      decltype(make_trees()) trees;
      std::optional<Perceptrons::PerThread> linear;
      Buffer<double> sums;
    };
    const auto make = [&] {
      return State{make_trees(),
                   perceptrons ? std::make_optional<Perceptrons::PerThread>(*perceptrons, *by_rows)
                               : std::nullopt,
                   Buffer<double>(std::min(block, matrix.rows) * width)};
    };
    each_block(matrix.rows, block, row_cost, pool, make,
               [&](State& state, std::size_t begin, std::size_t rows, int thread) {
                 double* sums = state.sums.data();
                 std::fill_n(sums, rows * width, 0.0);
                 add_trees(state.trees, begin, rows, sums, thread);
                 if (state.linear) state.linear->add(begin, rows, sums, pool, thread);
                 destination.deliver(sums, outputs_, begin, rows);
               });
  };

  if (const BatchScorer* batch_scorer = batch_scorer_for(matrix.rows)) {
    row_cost += batch_scorer->row_cost();
    run(
        batch_rows, [&] { return BatchScorer::PerThread<T>(*batch_scorer, source); },
        [&](auto& per_thread, std::size_t begin, std::size_t rows, double* sums, int thread) {
          per_thread.add(begin, rows, sums, pool, thread);
        });
    return;
  }
  const std::size_t block = traversal.block_rows(matrix, width * sizeof(double), pool.size());
  const auto add_leaves = kernels<LeafKernels<std::uint32_t>>().add;
  const LeafTable table = values_.table();
  row_cost += forest.steps_per_row;
  run(
      block, [&] { return Traversal::PerThread<T>(traversal, source, block); },
      [&](auto& per_thread, std::size_t begin, std::size_t rows, double* sums, int thread) {
        per_thread.traverse(begin, rows, forest.trees.size(), pool, thread,
                            [&](std::size_t, std::size_t row, const auto& reached) {
                              add_leaves(table, reached, sums + row * width);
                            });
      });
}

}  // namespace adaboost

#include "prediction/traversal/uncompiled.hpp"

#include <cmath>
#include <numeric>

#include "prediction/blocks.hpp"
#include "prediction/leaf_values.hpp"
#include "prediction/quantum.hpp"

namespace adaboost {

namespace {

// A block of rows reads each tree once, so it is as large as the second cache allows.
constexpr std::size_t block_bytes = 512 << 10, most_block_rows = 4096;
// In nanoseconds, for one row in one tree. It only decides how many threads work.
constexpr double tree_cost = 100;

// A row on its way down.
struct Place {
  std::uint32_t row, node;
};

// Sends the rows of a tile down one tree, a step of each in turn, and writes their leaves.
template <class T>
void descend(const ModelView& model, std::uint32_t root, const T* tile, std::size_t rows,
             Place* places, std::uint32_t* leaves) {
  const TreesView& trees = model.trees;
  for (std::uint32_t row = 0; row < rows; ++row) {
    places[row] = {row, root};
    leaves[row] = root;
  }
  for (std::size_t count = trees.feature[root] < 0 ? 0 : rows; count > 0;) {
    std::size_t kept = 0;
    for (const auto [row, node] : std::span(places, count)) {
      const std::int32_t feature = trees.feature[node];
      const double value = tile[tile_offset(row, model.levels.size()) + feature * group_rows];
      bool goes_right = value > trees.threshold[node];
      if (model.levels[feature] > 0) {
        goes_right = CategorySplit::of(trees, node, feature).goes_right(value);
      } else if (std::isnan(value)) {
        goes_right = !trees.missing_left[node];
      }
      // Arithmetic, since a branch would be mispredicted half of the time.
      const std::uint32_t left = node + 1,
                          next = left + goes_right * (root + trees.right[node] - left);
      leaves[row] = next;
      places[kept] = {row, next};
      kept += trees.feature[next] >= 0;
    }
    count = kept;
  }
}

}  // namespace

void score_uncompiled(const ModelView& model, const MemberRange& members, double quantum,
                      const Matrix& matrix, const Destination& destination, ThreadPool& pool) {
  std::vector<std::int32_t> features(matrix.columns);
  std::iota(features.begin(), features.end(), 0);
  const UsedColumns all(matrix.columns, features.data(), features.data() + features.size());
  const TileSource source(matrix, all);
  const RaggedView& votes = model.trees.votes;
  const std::size_t width = score_width(model.outputs);
  matrix.visit([&]<class T>(const T*) {
    const std::size_t fitting = block_bytes / (matrix.columns * sizeof(T) + width * sizeof(double));
    const std::size_t block =
        even_block_rows(matrix.rows, std::min(fitting, most_block_rows), pool.size());
    struct State {
      TileReader<T> reader;
      Buffer<Place> places;
      Buffer<std::uint32_t> leaves;
      Buffer<double> sums;
    };
    const auto make = [&] {
      return State{{source, block}, Buffer<Place>(block), Buffer<std::uint32_t>(block), {}};
    };
    const auto score = [&](State& state, std::size_t begin, std::size_t rows, int thread) {
      const T* tile = state.reader.read(begin, rows);
      state.sums.assign(rows * width, 0.0);
      for (std::size_t tree = 0; tree < members.trees.size(); ++tree) {
        const auto root = static_cast<std::uint32_t>(model.trees.start[members.first_tree + tree]);
        descend(model, root, tile, rows, state.places.data(), state.leaves.data());
        const double weight = model.weight[members.trees[tree]];
        for (std::size_t row = 0; row < rows; ++row) {
          const std::uint32_t leaf = state.leaves[row];
          for (auto entry = votes.start[leaf]; entry < votes.start[leaf + 1]; ++entry) {
            state.sums[row * width + votes.index[entry]] +=
                weighted_vote(weight, votes.value[entry], quantum);
          }
        }
        pool.check(thread);
      }
      destination.deliver(state.sums.data(), model.outputs, begin, rows);
    };
    each_block(matrix.rows, block, tree_cost * static_cast<double>(members.trees.size()), pool,
               make, score);
  });
}

}  // namespace adaboost

#include "prediction/batch/batch_scorer.hpp"

namespace adaboost {

namespace {

constexpr std::size_t tile_bytes = 16 << 10;
// The share of the next tile that is asked for while ranking, when memory would otherwise be idle.
// Of several strips, that saves 15% to 25% on 500 columns, and of a single one 12% on 20 columns.
constexpr double prefetched_in_ranking(std::size_t strips) { return strips > 1 ? 0.75 : 0.3; }
// Of one split for one row, in steps of a walk.
constexpr double split_cost = 0.012;
// A leaf's number must fit a byte. Signs need none, but trees are compiled by recursion.
constexpr std::uint32_t most_numbered_leaves = 256, most_signed_leaves = 1024;
// Offsets of wires have 32 bits.
constexpr std::size_t most_nodes = 1 << 22;

// A merged table holds every output, where a leaf may hold just one.
bool should_merge(const Forest& forest, const RankBytes& planes, const LeafValues& values) {
  const std::size_t vectors = (values.table().width + 7) / 8;
  return forest.most_leaves <= 2 && planes.size() > 0 &&
         (values.is_dense() || planes.size() * vectors < 2 * forest.trees.size());
}

// A tile should stay in the first cache, so many slots are taken in strips. Those of a matrix in
// row order have the fewest rows, and those of one in column order the most.
std::vector<Strip> strips_of(const Source& source, std::size_t value_bytes) {
  const Slots& slots = source.slots;
  if (source.way == Source::Way::sparse ||
      slots.size() * sweep_unit * value_bytes <= 2 * tile_bytes) {
    return {slots.all};
  }
  const std::size_t rows = source.way == Source::Way::columns ? sweep_rows : sweep_unit;
  const std::size_t width = tile_bytes / (rows * value_bytes);
  std::vector<Strip> strips;
  for (std::size_t begin = 0; begin < slots.size(); begin += width) {
    strips.push_back(slots.strip(begin, std::min(begin + width, slots.size())));
  }
  return strips;
}

std::size_t tile_rows_of(const std::vector<Strip>& strips, std::size_t value_bytes) {
  const std::size_t fitting = tile_bytes / (strips[0].size() * value_bytes);
  return strips.size() > 1 ? fitting : std::min(round_up(fitting + 1, sweep_unit), sweep_rows);
}

}  // namespace

bool BatchScorer::suits(const Forest& forest, bool any_order) {
  if (forest.trees.empty() || forest.nodes.size() > most_nodes ||
      forest.most_leaves > (any_order ? most_signed_leaves : most_numbered_leaves)) {
    return false;
  }
  // A plane of categories has a byte per code, however few codes its splits list.
  std::size_t listed = 0, codes = 0;
  for (const CategorySplit& split : forest.category_splits) {
    listed += split.listed.size();
    codes = std::max<std::size_t>(codes, split.listed.empty() ? 0 : split.listed.back());
  }
  if (codes * forest.category_splits.size() / 8 > 16 * listed + (4 << 20)) return false;
  return static_cast<double>(forest.nodes.size() / 2) * split_cost < forest.steps_per_row;
}

BatchScorer::BatchScorer(const Forest& forest, const LeafValues& values, bool any_order)
    : forest_(forest),
      values_(values),
      planes_(forest, values),
      signs_(any_order && values.table().width == 1),
      merged_(any_order && should_merge(forest, planes_, values)) {}

double BatchScorer::row_cost() const {
  const auto planes = static_cast<double>(planes_.size());
  const auto width = static_cast<double>(values_.is_dense() ? values_.table().width : 8);
  if (merged_) return planes * (0.15 + width / 32);
  const auto lookups = static_cast<double>(forest_.trees.size()) / (signs_ ? 8 : 1);
  return 0.3 * planes + 0.002 * static_cast<double>(forest_.nodes.size()) +
         lookups * (0.2 + width / 32);
}

template <class T>
BatchScorer::Worker<T>::Worker(const BatchScorer& sweeper, const Source& source)
    : sweeper_(sweeper),
      strips_(strips_of(source, sizeof(T))),
      tile_rows_(tile_rows_of(strips_, sizeof(T))),
      reader_(source, tile_rows_, strips_[0].size(), prefetched_in_ranking(strips_.size())),
      space_(sweeper.planes_.size() * sweep_rows / sizeof(std::uint32_t), 0) {}

template <class T>
void BatchScorer::Worker<T>::add(std::size_t begin, std::size_t rows, double* scores,
                                 ThreadPool& pool, int thread) {
  const BatchScorer& plan = sweeper_;
  bool has_missing = false;
  for (std::size_t row = 0; row < rows; row += tile_rows_) {
    const std::size_t count = std::min(tile_rows_, rows - row);
    for (const Strip& strip : strips_) {
      const T* tile = reader_.read(begin + row, count, strip);
      has_missing |= reader_.has_missing();
      if (plan.planes_.size() == 0) continue;
      plan.planes_.fill(tile, strip, units_of(count), reader_.has_missing(), reader_.upcoming(),
                        reinterpret_cast<std::uint8_t*>(space_.data()) + row);
    }
  }
  const auto add_by = [&](const auto& method) {
    space_.resize(std::max(space_.size(), method.space() / sizeof(std::uint32_t)));
    method.add(space_.data(), rows, scores, pool, thread);
  };
  if (plan.merged_) {
    add_by(plan.tables_[has_missing].get(
        [&] { return StepTables(plan.forest_, plan.planes_, plan.values_, has_missing); }));
  } else {
    add_by(plan.circuits_[has_missing].get([&] {
      return BitSlicedTrees(plan.forest_, plan.planes_, plan.values_, plan.signs_, has_missing);
    }));
  }
}

template class BatchScorer::Worker<float>;
template class BatchScorer::Worker<double>;

}  // namespace adaboost

#include "prediction/batch/batch_scorer.hpp"

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Half of a common first cache, which leaves room for thresholds and byte columns.
constexpr std::size_t tile_bytes = 16 << 10;
// Half of a common second cache.
constexpr std::size_t most_cached_threshold_bytes = 512 << 10;
// The share of the next tile that is prefetched while ranking, when memory would otherwise be idle.
// With several strips that saves 15% to 25% of the time on 500 columns, and with one strip 12% on
// 20 columns.
constexpr double prefetched_in_ranking(std::size_t strips) { return strips > 1 ? 0.75 : 0.3; }
// The cost of one split for one row, in steps of a traversal, by instruction set.
constexpr double split_cost[] = {0.012, 0.006, 0.003};
// It bounds the recursion that compiles a tree.
constexpr std::uint32_t most_depth = 1024;
// Terms with fewer nodes than this, on average, are scored sooner as bit-sliced trees.
constexpr std::size_t least_nodes_per_term = 64;
// Beyond this, every batch would read more forks than any cache holds.
constexpr std::size_t most_nodes = 1 << 22;
// The tables of category splits may take this many bytes per listed code, and this many besides.
constexpr std::size_t table_bytes_per_listed_code = 16, spare_table_bytes = 4 << 20;

// Whether to merge stumps into step tables. A table's entry holds every output, where a sparse leaf
// may hold just one, so with many outputs it pays only if many stumps share a byte column.
bool should_merge(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values) {
  const std::size_t vectors = (values.table().width + 7) / 8;
  return forest.most_leaves <= 2 && rank_bytes.size() > 0 &&
         (values.is_dense() || rank_bytes.size() * vectors < 2 * forest.trees.size());
}

// A tile should stay in the first cache, so many columns are read in strips. A row-major matrix
// gets wide strips of few rows, and a column-major one narrow strips of many, so that both are read
// in long runs. But thresholds that overflow the second cache are fetched again for each tile, so
// then a row-major matrix gets strips of one cache line and many rows.
std::vector<Strip> strips_of(const TileSource& source, std::size_t value_bytes,
                             std::size_t thresholds) {
  const UsedColumns& used = source.used;
  const bool are_many = thresholds * value_bytes > most_cached_threshold_bytes;
  if (source.way == TileSource::Way::sparse ||
      (!are_many && used.size() * unit_rows * value_bytes <= 2 * tile_bytes)) {
    return {used.all};
  }
  std::size_t rows = are_many ? tile_bytes / cache_line_bytes : unit_rows;
  if (source.way == TileSource::Way::columns) rows = batch_rows;
  const std::size_t width = tile_bytes / (rows * value_bytes);
  std::vector<Strip> strips;
  for (std::size_t begin = 0; begin < used.size(); begin += width) {
    strips.push_back(used.strip(begin, std::min(begin + width, used.size())));
  }
  return strips;
}

std::size_t tile_rows_of(const std::vector<Strip>& strips, std::size_t value_bytes) {
  const std::size_t fitting = tile_bytes / (strips[0].size() * value_bytes);
  return strips.size() > 1 ? fitting : std::min(round_up(fitting + 1, unit_rows), batch_rows);
}

double slicing_cost(const Forest& forest) {
  return static_cast<double>(forest.nodes.size() / 2) * split_cost[static_cast<int>(active_isa())];
}

// Whether bit-sliced trees can score this forest, and faster than traversal.
bool suits_bit_slicing(const Forest& forest) {
  if (forest.nodes.size() > most_nodes || forest.most_leaves > BitSlicedTrees::most_leaves) {
    return false;
  }
  // Eight category splits share a table with a byte per code, however few codes they list.
  std::size_t listed = 0, codes = 0;
  for (const CategorySplit& split : forest.category_splits) {
    listed += split.listed.size();
    codes = std::max<std::size_t>(codes, split.code_limit());
  }
  if (codes * forest.category_splits.size() / 8 >
      table_bytes_per_listed_code * listed + spare_table_bytes)
    return false;
  return slicing_cost(forest) < forest.steps_per_row;
}

}  // namespace

std::unique_ptr<BatchScorer> BatchScorer::compile(const Forest& forest, const LeafValues& values,
                                                  bool any_order) {
  if (forest.trees.empty() || forest.most_depth > most_depth) return nullptr;
  const bool can_slice = suits_bit_slicing(forest);
  const bool has_small_trees = forest.nodes.size() < least_nodes_per_term * forest.trees.size();
  std::unique_ptr<BatchScorer> scorer;
  if (auto pairs = can_slice && has_small_trees ? std::nullopt : TermTables::find_pairs(forest)) {
    scorer.reset(new BatchScorer(forest, values, {true, std::move(*pairs)}));
    scorer->terms_ = TermTables::compile(forest, scorer->rank_bytes_, values);
    if (scorer->terms_) return scorer;
  }
  if (!can_slice) return nullptr;
  scorer.reset(new BatchScorer(forest, values, {!any_order || forest.most_leaves > 2, {}}));
  scorer->signs_ = any_order && values.table().width == 1;
  scorer->merged_ = any_order && should_merge(forest, scorer->rank_bytes_, values);
  if (scorer->merged_) return scorer;
  const WireTests& larger = scorer->wire_tests(true);
  if (larger.size() > most_wires) return nullptr;
  scorer->are_complete_ = !scorer->signs_ && CompleteTrees::suits(forest, larger, values);
  return scorer;
}

const WireTests& BatchScorer::wire_tests(bool has_missing) const {
  return wire_tests_[has_missing].get([&] { return WireTests(forest_, rank_bytes_, has_missing); });
}

bool BatchScorer::beats_traversal(std::size_t rows) const {
  return merged_ || terms_ ||
         slicing_cost(forest_) * batch_rows < forest_.steps_per_row * static_cast<double>(rows);
}

// A rough estimate, which only decides how many threads work.
double BatchScorer::row_cost() const {
  const auto columns = static_cast<double>(rank_bytes_.size());
  const auto width = static_cast<double>(values_.is_dense() ? values_.table().width : 8);
  if (merged_) return columns * (0.15 + width / 32);
  if (terms_) return 0.3 * columns + static_cast<double>(forest_.trees.size()) * (0.4 + width / 32);
  const auto lookups = static_cast<double>(forest_.trees.size()) / (signs_ ? 8 : 1);
  return 0.3 * columns + 0.002 * static_cast<double>(forest_.nodes.size()) +
         lookups * (0.2 + width / 32);
}

template <class T>
BatchScorer::PerThread<T>::PerThread(const BatchScorer& batch_scorer, const TileSource& source)
    : shared_(batch_scorer),
      strips_(strips_of(source, sizeof(T), batch_scorer.rank_bytes_.wide_thresholds())),
      tile_rows_(tile_rows_of(strips_, sizeof(T))),
      reader_(source, tile_rows_, strips_[0].size(), prefetched_in_ranking(strips_.size())),
      space_(batch_scorer.rank_bytes_.size() * batch_rows / sizeof(std::uint32_t), 0) {}

template <class T>
void BatchScorer::PerThread<T>::add(std::size_t begin, std::size_t rows, double* scores,
                                    ThreadPool& pool, int thread) {
  bool has_missing = false;
  for (std::size_t row = 0; row < rows; row += tile_rows_) {
    const std::size_t count = std::min(tile_rows_, rows - row);
    for (const Strip& strip : strips_) {
      const T* tile = reader_.read(begin + row, count, strip);
      has_missing |= reader_.has_missing();
      if (shared_.rank_bytes_.size() == 0) continue;
      shared_.rank_bytes_.fill(tile, strip, units_of(count), reader_.has_missing(),
                               reader_.upcoming(),
                               reinterpret_cast<std::uint8_t*>(space_.data()) + row);
    }
  }
  const auto add_by = [&](const auto& method) {
    space_.resize(std::max(space_.size(), method.space() / sizeof(std::uint32_t)));
    method.add(space_.data(), rows, scores, pool, thread);
  };
  if (shared_.terms_) {
    add_by(*shared_.terms_);
  } else if (shared_.merged_) {
    add_by(shared_.tables_[has_missing].get([&] {
      return StepTables(shared_.forest_, shared_.rank_bytes_, shared_.values_, has_missing);
    }));
  } else {
    const WireTests& tests = shared_.wire_tests(has_missing);
    if (shared_.are_complete_) {
      add_by(shared_.complete_[has_missing].get([&] {
        return CompleteTrees(shared_.forest_, shared_.rank_bytes_, tests, shared_.values_);
      }));
    } else {
      add_by(shared_.bit_sliced_[has_missing].get([&] {
        return BitSlicedTrees(shared_.forest_, shared_.rank_bytes_, tests, shared_.values_,
                              shared_.signs_);
      }));
    }
  }
}

template class BatchScorer::PerThread<float>;
template class BatchScorer::PerThread<double>;

}  // namespace adaboost

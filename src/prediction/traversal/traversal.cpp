#include "prediction/traversal/traversal.hpp"

#include <cmath>

#include "platform/prefetch.hpp"

namespace adaboost {

namespace {

// Pairs that step together: as many as keep their state in registers.
constexpr std::size_t interleaved = 8;
// Steps between two removals of the pairs that have arrived. A removal costs more than a spare
// step.
constexpr std::uint32_t later_steps = 3;
// A block of rows reads the whole forest once, so its tile is about as large as the forest, within
// these limits.
constexpr std::size_t least_block_bytes = 64 << 10, most_block_bytes = 4 << 20,
                      most_block_rows = 1 << 14;
// A larger tile competes with the forest for the second cache.
constexpr std::size_t large_tile_bytes = 512 << 10;
// Prefetching a row whole pays only if a path reads a fair share of its columns.
constexpr std::size_t most_prefetched_columns_per_step = 8;

template <class T>
struct Pair {
  const T* row;
  std::uint32_t node;
  std::uint32_t place;  // its index in the results
};

// Moves every pair `steps` down and writes its node to `at`. Packs those that have not reached a
// leaf at the front of `pairs`, and returns how many they are.
template <class T, class Step>
std::size_t advance(Pair<T>* pairs, std::size_t count, std::uint32_t steps,
                    const TraversalNode<T>* nodes, Step step, std::uint32_t* at) {
  std::size_t kept = 0;
  const auto run = [&]<std::size_t width>(const Pair<T>* some) {
    std::uint32_t node[width];
    for (std::size_t i = 0; i < width; ++i) node[i] = some[i].node;
    for (std::uint32_t turn = 0; turn < steps; ++turn) {
      for (std::size_t i = 0; i < width; ++i) node[i] = step(node[i], some[i].row);
    }
    for (std::size_t i = 0; i < width; ++i) {
      const Pair<T> pair{some[i].row, node[i], some[i].place};
      at[pair.place] = pair.node;
      pairs[kept] = pair;
      kept += nodes[pair.node].child != pair.node;
    }
  };
  std::size_t done = 0;
  for (; done + interleaved <= count; done += interleaved)
    run.template operator()<interleaved>(pairs + done);
  for (; done < count; ++done) run.template operator()<1>(pairs + done);
  return kept;
}

}  // namespace

template <>
const TraversalNode<double>* Traversal::nodes() const {
  return forest_.nodes.data();
}

template <>
const TraversalNode<float>* Traversal::nodes() const {
  const auto build = [&] {
    Buffer<TraversalNode<float>> nodes(forest_.nodes.size());
    std::ranges::transform(forest_.nodes, nodes.begin(), [](const TraversalNode<double>& node) {
      return TraversalNode<float>{narrow<float>(node.threshold), node.offset, node.child};
    });
    return nodes;
  };
  return float_nodes_.get(build).data();
}

std::size_t Traversal::block_rows(const Matrix& matrix, std::size_t extra_bytes,
                                  int threads) const {
  if (matrix.rows <= group_rows) return std::max<std::size_t>(matrix.rows, 1);
  const std::size_t bytes = std::clamp<std::size_t>(
      forest_.nodes.size() * sizeof(TraversalNode<float>), least_block_bytes, most_block_bytes);
  const std::size_t row_bytes = forest_.used.size() * (matrix.is_double ? 8 : 4) + extra_bytes;
  const std::size_t most = std::clamp<std::size_t>(bytes / row_bytes, group_rows, most_block_rows);
  const std::size_t blocks = round_up((matrix.rows + most - 1) / most, threads);
  return round_up((matrix.rows + blocks - 1) / blocks, group_rows);
}

template <class T>
Traversal::PerThread<T>::PerThread(const Traversal& traversal, const TileSource& source,
                                   std::size_t most_rows)
    : forest_(traversal.forest_),
      nodes_(traversal.nodes<T>()),
      reader_(source, most_rows),
      large_(most_rows * source.used.size() * sizeof(T) > large_tile_bytes),
      sides_(traversal.sides_.get([&] {
        return SideTable::suits(forest_) ? std::make_optional<SideTable>(forest_) : std::nullopt;
      })),
      codes_(sides_ ? round_up(most_rows, group_rows) * source.used.size() : 0) {}

template <class T>
const T* Traversal::PerThread<T>::read(std::size_t begin, std::size_t rows) {
  tile_ = reader_.read(begin, rows);
  if (sides_) sides_->encode(tile_, rows, codes_.data());
  return tile_;
}

template <class T>
void Traversal::PerThread<T>::route(const T* tile, std::size_t rows, std::size_t first_tree,
                                    std::size_t trees) {
  Pair<T> pairs[most_pairs];
  std::uint32_t total = 0, deepest = 0, usual = UINT32_MAX;
  const std::size_t positions = forest_.used.size();
  for (const Forest::Tree& tree : std::span(forest_.trees).subspan(first_tree, trees)) {
    deepest = std::max(deepest, tree.depth);
    usual = std::min(usual, tree.usual_depth);
    for (std::size_t row = 0; row < rows; ++row, ++total) {
      pairs[total] = {tile + tile_offset(row, positions), tree.root, total};
    }
  }

  // In a large tile these rows may have left the cache. Fetching them in order is faster than
  // missing the cache at each step.
  if (large_ && positions <= most_prefetched_columns_per_step * usual) {
    for (std::size_t at = 0; at < rows * positions * sizeof(T); at += cache_line_bytes) {
      prefetch<Cache::second>(tile, at);
    }
  }

  const TraversalNode<T>* nodes = nodes_;
  const std::uint32_t* detail = forest_.detail.data();
  const CategorySplit* category_splits = forest_.category_splits.data();
  const auto descend = [&](auto step) {
    std::uint32_t steps = deepest <= usual + later_steps ? deepest : usual;
    for (std::size_t count = total; count > 0; steps = later_steps) {
      count = advance(pairs, count, steps, nodes, step, at_);
    }
  };
  // The step function is the cheapest that this forest and this tile allow.
  if (sides_) {
    descend([=, side = sides_->reader(), codes = codes_.data(), first = tile_](
                std::uint32_t at, const T* row) -> std::uint32_t {
      const TraversalNode<T>& node = nodes[at];
      const T* value = row + node.offset;
      return node.child + ((*value > node.threshold) | side(at, codes[value - first]));
    });
  } else if (!forest_.category_splits.empty()) {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const TraversalNode<T>& node = nodes[at];
      if (node.child == at) return at;
      const T value = row[node.offset];
      const std::uint32_t routing = detail[at];
      if (routing >= Forest::by_category) {
        return node.child + category_splits[routing - Forest::by_category].goes_right(value);
      }
      return node.child + ((value > node.threshold) | (std::isnan(value) & routing));
    });
  } else if (reader_.has_missing()) {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const TraversalNode<T>& node = nodes[at];
      const T value = row[node.offset];
      const std::uint32_t missing_right = std::isnan(value) & (node.child != at) & detail[at];
      return node.child + ((value > node.threshold) | missing_right);
    });
  } else {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const TraversalNode<T>& node = nodes[at];
      return node.child + (row[node.offset] > node.threshold);
    });
  }
  for (std::size_t place = 0; place < total; ++place) at_[place] = detail[at_[place]];
}

template class Traversal::PerThread<float>;
template class Traversal::PerThread<double>;

}  // namespace adaboost

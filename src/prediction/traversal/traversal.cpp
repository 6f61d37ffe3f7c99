#include "prediction/traversal/traversal.hpp"

#include <cmath>
#include <numeric>

#include "kernels/common/category.hpp"
#include "kernels/prediction/packed.hpp"
#include "kernels/prediction/prefetcher.hpp"
#include "prediction/blocks.hpp"

namespace adaboost {

namespace {

// Pairs that step together: as many as keep their state in registers.
constexpr std::size_t interleaved = 12;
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

// A tree is prefetched whole only if the rows will read a fair share of its cache lines.
constexpr std::size_t most_prefetched_nodes_per_row = 16;
constexpr std::uint32_t category_flag = 1U << 31;

// Writes the keys of the first `rows` of one group of a tile.
template <class T, class Count>
void encode(const T* values, Count rows, const std::vector<std::int32_t>& other_codes,
            bool has_missing, OrderKey<T>* __restrict keys) {
  for (const std::int32_t other : other_codes) {
    if (other > 0) {
      for (std::size_t row = 0; row < rows; ++row) keys[row] = code_of(values[row], other);
    } else if (has_missing) {
      for (std::size_t row = 0; row < rows; ++row) {
        const OrderKey<T> key = key_of(values[row]);
        keys[row] = std::isnan(values[row]) ? 0 : key;
        keys[group_rows + row] = std::isnan(values[row]) ? last_key<T> : key;
      }
    } else {
      for (std::size_t row = 0; row < rows; ++row) keys[row] = key_of(values[row]);
    }
    values += group_rows;
    keys += group_rows << has_missing;
  }
}

// Moves each of `count` pairs `steps` down. step(node, pair) gives a pair's next node.
template <class Step>
void advance(std::uint32_t* nodes, std::size_t count, std::uint32_t steps, Step step) {
  std::size_t first = 0;
  for (; first + interleaved <= count; first += interleaved) {
    // Left to itself, the compiler would move these between vector and integer registers.
    std::uint32_t some[interleaved];
    for (std::size_t at = 0; at < interleaved; ++at) some[at] = opaque(nodes[first + at]);
    for (std::uint32_t turn = 0; turn < steps; ++turn) {
      for (std::size_t at = 0; at < interleaved; ++at)
        some[at] = opaque(step(some[at], first + at));
    }
    for (std::size_t at = 0; at < interleaved; ++at) nodes[first + at] = opaque(some[at]);
  }
  for (std::uint32_t turn = 0; turn < steps; ++turn) {
    for (std::size_t pair = first; pair < count; ++pair) nodes[pair] = step(nodes[pair], pair);
  }
}

}  // namespace

Traversal::Traversal(const Forest& forest) : forest_(forest) {
  for (const Forest::Tree& tree : forest.trees) {
    roots_.push_back(tree.root);
    steps_before_.push_back(steps_before_.back() + tree.usual_depth);
  }
}

const SideTable& Traversal::sides() const {
  return sides_.get([&] { return SideTable(forest_); });
}

template <class T>
const Traversal::Node<T>* Traversal::nodes(bool has_missing) const {
  const auto build = [&] {
    const std::vector<std::uint32_t>& first_bit = sides().first_bit;
    Buffer<Node<T>> nodes(forest_.nodes.size());
    for (std::uint32_t index = 0; index < nodes.size(); ++index) {
      const ForestNode& node = forest_.nodes[index];
      const std::uint32_t routing = forest_.detail[index], offset = node.offset << has_missing;
      if (forest_.is_leaf(index)) {
        nodes[index] = {last_key<T>, 0, index};
      } else if (routing >= Forest::by_category) {
        const std::uint32_t split = routing - Forest::by_category;
        nodes[index] = {first_bit.empty() ? split : first_bit[split], offset,
                        node.child | category_flag};
      } else {
        const std::uint32_t copy =
            has_missing && routing == Forest::missing_goes_right ? group_rows : 0;
        nodes[index] = {key_of(narrow<T>(node.threshold)), offset + copy, node.child};
      }
    }
    return nodes;
  };
  return std::get<Nodes<T>>(nodes_)[has_missing].get(build).data();
}

std::size_t Traversal::block_rows(const Matrix& matrix, std::size_t extra_bytes,
                                  int threads) const {
  const std::size_t bytes = std::clamp<std::size_t>(forest_.nodes.size() * sizeof(Node<float>),
                                                    least_block_bytes, most_block_bytes);
  const std::size_t row_bytes = forest_.used.size() * (matrix.is_double ? 8 : 4) + extra_bytes;
  return even_block_rows(matrix.rows, std::min(bytes / row_bytes, most_block_rows), threads);
}

template <class T>
Traversal::PerThread<T>::PerThread(const Traversal& traversal, const TileSource& source,
                                   std::size_t most_rows)
    : shared_(traversal),
      forest_(traversal.forest_),
      sides_(traversal.sides()),
      reader_(source, most_rows) {}

template <class T>
void Traversal::PerThread<T>::read(std::size_t begin, std::size_t rows) {
  const T* tile = reader_.read(begin, rows);
  const bool has_missing = reader_.has_missing();
  nodes_ = shared_.nodes<T>(has_missing);
  positions_ = forest_.used.size() << has_missing;
  OrderKey<T>* keys = room(keys_, round_up(rows, group_rows) * positions_);
  for (std::size_t first = 0; first < rows; first += group_rows) {
    const auto encode_group = [&](auto count) {
      encode(tile + first * forest_.used.size(), count, sides_.other, has_missing,
             keys + first * positions_);
    };
    // A count that is known when compiling removes the loops over rows.
    if (rows - first >= group_rows) {
      encode_group(std::integral_constant<std::size_t, group_rows>());
    } else if (rows - first == 1) {
      encode_group(std::integral_constant<std::size_t, 1>());
    } else {
      encode_group(rows - first);
    }
  }
}

template <class T>
void Traversal::PerThread<T>::prefetch_tree(std::size_t tree, std::size_t rows) const {
  const std::size_t root = forest_.trees[tree].root, size = forest_.end_of(tree) - root;
  if (size > most_prefetched_nodes_per_row * rows || size * sizeof(Node<T>) > large_tile_bytes * 2)
    return;
  prefetch_all(nodes_ + root, size);
  prefetch_all(&forest_.detail[root], size);
}

template <class T>
template <bool is_one_row, class Step>
void Traversal::PerThread<T>::descend(std::size_t rows, std::size_t first_tree, std::size_t trees,
                                      Step step) {
  // Per pair that is still on its way: its node, its row's place in the keys, and its own in `at_`.
  std::uint32_t nodes[most_pairs], starts[most_pairs];
  std::uint16_t places[most_pairs];
  const std::size_t total = rows * trees;
  const std::uint32_t* roots = &shared_.roots_[first_tree];
  if constexpr (is_one_row) {
    std::copy_n(roots, trees, nodes);
  } else {
    for (std::size_t tree = 0, pair = 0; tree < trees; ++tree) {
      for (std::size_t row = 0; row < rows; ++row, ++pair) {
        nodes[pair] = roots[tree];
        starts[pair] = static_cast<std::uint32_t>(tile_offset(row, positions_));
      }
    }
  }
  const auto step_pair = [&](std::uint32_t node, std::size_t pair) {
    return step(node, is_one_row ? 0 : starts[pair]);
  };
  const std::size_t* steps_before = &shared_.steps_before_[first_tree];
  const auto usual = static_cast<std::uint32_t>((steps_before[trees] - steps_before[0]) / trees);
  const std::uint32_t deepest = trees == 1 ? forest_.trees[first_tree].depth : forest_.most_depth;
  const std::uint32_t* detail = forest_.detail.data();
  if (deepest <= usual + later_steps) {
    advance(nodes, total, deepest, step_pair);
    for (std::size_t pair = 0; pair < total; ++pair) at_[pair] = detail[nodes[pair]];
    return;
  }
  std::iota(places, places + total, std::uint16_t{0});
  std::uint32_t steps = usual;
  for (std::size_t count = total; count > 0; steps = later_steps - 1) {
    advance(nodes, count, steps, step_pair);
    // One more step, which those that stay where they are leave after.
    std::size_t kept = 0;
    for (std::size_t pair = 0; pair < count; ++pair) {
      const std::uint32_t node = nodes[pair], next = step_pair(node, pair);
      const std::uint16_t place = places[pair];
      at_[place] = node;
      nodes[kept] = next;
      places[kept] = place;
      if constexpr (!is_one_row) starts[kept] = starts[pair];
      kept += next != node;
    }
    count = kept;
  }
  for (std::size_t pair = 0; pair < total; ++pair) at_[pair] = detail[at_[pair]];
}

template <class T>
void Traversal::PerThread<T>::route(std::size_t first_row, std::size_t rows, std::size_t first_tree,
                                    std::size_t trees) {
  const OrderKey<T>* keys = &keys_[tile_offset(first_row, positions_)];
  // In a large tile these rows may have left the cache. Fetching them in order is faster than
  // missing the cache at each step.
  if (keys_.size() * sizeof(T) > large_tile_bytes &&
      positions_ <= most_prefetched_columns_per_step * forest_.trees[first_tree].usual_depth) {
    prefetch_all(keys, rows * positions_);
  }

  const Node<T>* nodes = nodes_;
  const auto descend_by = [&](auto step) {
    if (rows == 1) {
      descend<true>(rows, first_tree, trees, step);
    } else {
      descend<false>(rows, first_tree, trees, step);
    }
  };
  // The step function is the cheapest that this forest allows.
  if (forest_.category_splits.empty()) {
    descend_by([=](std::size_t at, std::size_t start) -> std::uint32_t {
      const Node<T>& node = nodes[at];
      return node.child + (node.key < keys[start + node.offset]);
    });
  } else if (!sides_.words.empty()) {
    descend_by(
        [=, words = sides_.words.data()](std::size_t at, std::size_t start) -> std::uint32_t {
          const Node<T>& node = nodes[at];
          const OrderKey<T> key = keys[start + node.offset];
          const std::uint32_t is_category = 0 - node.child / category_flag;  // all ones, or 0
          const auto bit = static_cast<std::uint32_t>(node.key + key) & is_category;
          const auto side = static_cast<std::uint32_t>(words[bit / 64] >> bit % 64);
          const std::uint32_t is_above = node.key < key;
          return node.child % category_flag + (is_above ^ ((is_above ^ side) & is_category & 1));
        });
  } else {
    descend_by([=, splits = forest_.category_splits.data()](std::size_t at,
                                                            std::size_t start) -> std::uint32_t {
      const Node<T>& node = nodes[at];
      const OrderKey<T> key = keys[start + node.offset];
      if (node.child < category_flag) return node.child + (node.key < key);
      return node.child - category_flag + splits[node.key].goes_right(static_cast<double>(key));
    });
  }
}

template class Traversal::PerThread<float>;
template class Traversal::PerThread<double>;

}  // namespace adaboost

#include "prediction/traversal/traversal.hpp"

#include <cmath>

#include "platform/prefetch.hpp"

namespace adaboost {

namespace {

// Pairs whose state stays in registers, and the steps that they take between two counts of who has
// arrived.
constexpr std::size_t abreast = 8;
constexpr std::uint32_t later_steps = 3;

template <class T>
struct Pair {
  const T* row;
  std::uint32_t node;
  std::uint32_t place;
};

// Takes every pair `steps` down, notes where it is, and keeps those that have not arrived.
template <class T, class Step>
std::size_t advance(Pair<T>* pairs, std::size_t count, std::uint32_t steps,
                    const WalkNode<T>* nodes, Step step, std::uint32_t* at) {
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
  for (; done + abreast <= count; done += abreast) run.template operator()<abreast>(pairs + done);
  for (; done < count; ++done) run.template operator()<1>(pairs + done);
  return kept;
}

}  // namespace

template <>
const WalkNode<double>* Traversal::nodes() const {
  return forest_.nodes.data();
}

template <>
const WalkNode<float>* Traversal::nodes() const {
  const auto build = [&] {
    Buffer<WalkNode<float>> nodes(forest_.nodes.size());
    std::ranges::transform(forest_.nodes, nodes.begin(), [](const WalkNode<double>& node) {
      return WalkNode<float>{narrow<float>(node.threshold), node.offset, node.child};
    });
    return nodes;
  };
  return float_nodes_.get(build).data();
}

std::size_t Traversal::block_rows(const Matrix& matrix, std::size_t extra_bytes,
                                  int threads) const {
  if (matrix.rows <= group_rows) return std::max<std::size_t>(matrix.rows, 1);
  // A block reads the whole forest from memory once, so a large forest deserves large blocks.
  const std::size_t bytes =
      std::clamp<std::size_t>(forest_.nodes.size() * sizeof(WalkNode<float>), 64 << 10, 4 << 20);
  const std::size_t row_bytes = forest_.slots.size() * (matrix.is_double ? 8 : 4) + extra_bytes;
  const std::size_t most = std::clamp<std::size_t>(bytes / row_bytes, group_rows, 1 << 14);
  const std::size_t blocks = round_up((matrix.rows + most - 1) / most, threads);
  return round_up((matrix.rows + blocks - 1) / blocks, group_rows);
}

template <class T>
Traversal::Worker<T>::Worker(const Traversal& walker, const Source& source, std::size_t most_rows)
    : forest_(walker.forest_),
      nodes_(walker.nodes<T>()),
      reader_(source, most_rows),
      large_(most_rows * source.slots.size() * sizeof(T) > 512 << 10),
      sides_(walker.sides_.get([&] {
        return SideTable::suits(forest_) ? std::make_optional<SideTable>(forest_) : std::nullopt;
      })),
      codes_(sides_ ? round_up(most_rows, group_rows) * source.slots.size() : 0) {}

template <class T>
const T* Traversal::Worker<T>::read(std::size_t begin, std::size_t rows) {
  tile_ = reader_.read(begin, rows);
  if (sides_) sides_->encode(tile_, rows, codes_.data());
  return tile_;
}

template <class T>
void Traversal::Worker<T>::route(const T* tile, std::size_t rows, std::size_t first_tree,
                                 std::size_t trees) {
  Pair<T> pairs[most_pairs];
  std::uint32_t total = 0, deepest = 0, usual = UINT32_MAX;
  const std::size_t slots = forest_.slots.size();
  for (const Forest::Tree& tree : std::span(forest_.trees).subspan(first_tree, trees)) {
    deepest = std::max(deepest, tree.depth);
    usual = std::min(usual, tree.usual_depth);
    for (std::size_t row = 0; row < rows; ++row, ++total) {
      pairs[total] = {tile + tile_offset(row, slots), tree.root, total};
    }
  }

  // Rows that the other rows have pushed out of the cache come back faster in order than one step
  // at a time, unless the steps need few of them.
  if (large_ && slots <= 8 * usual) {
    for (std::size_t at = 0; at < rows * slots * sizeof(T); at += 64) {
      prefetch<Cache::second>(tile, at);
    }
  }

  const WalkNode<T>* nodes = nodes_;
  const std::uint32_t* detail = forest_.detail.data();
  const CategorySplit* category_splits = forest_.category_splits.data();
  const auto descend = [&](auto step) {
    std::uint32_t steps = deepest <= usual + later_steps ? deepest : usual;
    for (std::size_t count = total; count > 0; steps = later_steps) {
      count = advance(pairs, count, steps, nodes, step, at_);
    }
  };
  if (sides_) {
    descend([=, side = sides_->reader(), codes = codes_.data(), first = tile_](
                std::uint32_t at, const T* row) -> std::uint32_t {
      const WalkNode<T>& node = nodes[at];
      const T* value = row + node.offset;
      return node.child + ((*value > node.threshold) | side(at, codes[value - first]));
    });
  } else if (!forest_.category_splits.empty()) {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const WalkNode<T>& node = nodes[at];
      if (node.child == at) return at;
      const T value = row[node.offset];
      const std::uint32_t rule = detail[at];
      if (rule >= Forest::by_category) {
        return node.child + category_splits[rule - Forest::by_category].goes_right(value);
      }
      return node.child + ((value > node.threshold) | (std::isnan(value) & rule));
    });
  } else if (reader_.has_missing()) {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const WalkNode<T>& node = nodes[at];
      const T value = row[node.offset];
      const std::uint32_t missing_right = std::isnan(value) & (node.child != at) & detail[at];
      return node.child + ((value > node.threshold) | missing_right);
    });
  } else {
    descend([=](std::uint32_t at, const T* row) -> std::uint32_t {
      const WalkNode<T>& node = nodes[at];
      return node.child + (row[node.offset] > node.threshold);
    });
  }
  for (std::size_t place = 0; place < total; ++place) at_[place] = detail[at_[place]];
}

template class Traversal::Worker<float>;
template class Traversal::Worker<double>;

}  // namespace adaboost

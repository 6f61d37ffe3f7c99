// Sends rows down trees of any size, one node at a time.
//
// A pair is one row in one tree. Up to 512 pairs step down in turn, so that their memory reads
// overlap, and no branch depends on where a row goes. All take as many steps as a training row
// usually needs. Those that have not reached a leaf then take a few more, until none is left.
//
// Rows are read from a tile of keys: see keys.hpp. The key of a category is its code. If any value
// is missing, each position is there twice, first for the splits that send NaN left.
#pragma once

#include <array>
#include <tuple>

#include "kernels/prediction/leaves.hpp"
#include "platform/lazy.hpp"
#include "prediction/traversal/keys.hpp"
#include "prediction/traversal/side_table.hpp"

namespace adaboost {

class Traversal {
  // A row moves to `child`, or to the node after it if its key is above this one. A leaf is its own
  // child and has the last key, so rows that have arrived may go on stepping.
  //
  // A split on categories has the top bit of `child` set. Its `key` is its first bit in the side
  // table or, if that has no bits, its index.
  template <class T>
  struct Node {
    OrderKey<T> key;
    std::uint32_t offset;  // where its feature's keys begin within a group
    std::uint32_t child;
  };

 public:
  explicit Traversal(const Forest& forest);

  // One thread's share of a call.
  template <class T>
  class PerThread {
   public:
    PerThread(const Traversal& traversal, const TileSource& source, std::size_t most_rows);

    // Calls visit(first tree, first row within the block, leaves reached) until every row has met
    // the trees before `end`, in order.
    template <class Visit>
    void traverse(std::size_t begin, std::size_t rows, std::size_t end, ThreadPool& pool,
                  int thread, Visit visit) {
      read(begin, rows);
      const std::size_t batch = std::min(rows, most_pairs), step = most_pairs / batch;
      for (std::size_t tree = 0; tree < end; tree += step) {
        if (tree > 0 && rows > 1) pool.check(thread);
        const std::size_t trees = std::min(step, end - tree);
        if (trees == 1) prefetch_tree(tree, rows);
        for (std::size_t row = 0; row < rows; row += batch) {
          const std::size_t count = std::min(batch, rows - row);
          route(row, count, tree, trees);
          visit(tree, row,
                Reached<std::uint32_t>{at_, count, &forest_.first_leaf[tree], trees, count});
        }
      }
    }

   private:
    // Pairs that are routed together. Their state, 8 KB, stays in the first cache.
    static constexpr std::size_t most_pairs = 512;

    void read(std::size_t begin, std::size_t rows);
    void prefetch_tree(std::size_t tree, std::size_t rows) const;
    // Leaves in `at_`, as trees x rows, the number of the leaf that each pair reaches.
    void route(std::size_t first_row, std::size_t rows, std::size_t first_tree, std::size_t trees);
    template <bool is_one_row, class Step>
    void descend(std::size_t rows, std::size_t first_tree, std::size_t trees, Step step);

    const Traversal& shared_;
    const Forest& forest_;
    const SideTable& sides_;
    TileReader<T> reader_;
    // Of the rows that were read last.
    Buffer<OrderKey<T>> keys_;
    std::size_t positions_ = 0;
    const Node<T>* nodes_ = nullptr;
    std::uint32_t at_[most_pairs];
  };

  // How many rows a thread should take at a time, if each needs `extra_bytes` besides its tile.
  std::size_t block_rows(const Matrix& matrix, std::size_t extra_bytes, int threads) const;

 private:
  template <class T>
  const Node<T>* nodes(bool has_missing) const;
  const SideTable& sides() const;

  const Forest& forest_;
  std::vector<std::uint32_t> roots_;
  // Per tree and one more: the sum of the usual depths of the earlier trees.
  std::vector<std::size_t> steps_before_{0};
  // For tiles without missing values, and with.
  template <class T>
  using Nodes = std::array<Lazy<Buffer<Node<T>>>, 2>;
  std::tuple<Nodes<float>, Nodes<double>> nodes_;
  Lazy<SideTable> sides_;
};

}  // namespace adaboost

// Sends rows down trees of any size, one node at a time.
//
// A pair is one row in one tree. Up to 512 pairs step down in turn, so that their memory reads
// overlap, and no branch depends on where a row goes. All take as many steps as a training row
// usually needs. Those that have not reached a leaf then take a few more, until none is left.
#pragma once

#include <optional>

#include "kernels/prediction/leaves.hpp"
#include "platform/lazy.hpp"
#include "prediction/traversal/side_table.hpp"

namespace adaboost {

class Traversal {
 public:
  explicit Traversal(const Forest& forest) : forest_(forest) {}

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
      const T* tile = read(begin, rows);
      const std::size_t batch = std::min(rows, most_pairs), step = most_pairs / batch;
      for (std::size_t tree = 0; tree < end; tree += step) {
        if (tree > 0) pool.check(thread);
        const std::size_t trees = std::min(step, end - tree);
        for (std::size_t row = 0; row < rows; row += batch) {
          const std::size_t count = std::min(batch, rows - row);
          route(tile + tile_offset(row, forest_.used.size()), count, tree, trees);
          visit(tree, row,
                Reached<std::uint32_t>{at_, count, &forest_.first_leaf[tree], trees, count});
        }
      }
    }

   private:
    // Pairs that are routed together. Their state, 10 KB, stays in the first cache.
    static constexpr std::size_t most_pairs = 512;
    const T* read(std::size_t begin, std::size_t rows);
    // Leaves in `at_`, as trees x rows, the number of the leaf that each pair reaches.
    void route(const T* tile, std::size_t rows, std::size_t first_tree, std::size_t trees);

    const Forest& forest_;
    const TraversalNode<T>* nodes_;
    TileReader<T> reader_;
    bool large_;  // the tile may not stay in the second cache
    const std::optional<SideTable>& sides_;
    const T* tile_ = nullptr;
    Buffer<std::uint16_t> codes_;
    std::uint32_t at_[most_pairs];
  };

  // How many rows a thread should take at a time, if each needs `extra_bytes` besides its tile.
  std::size_t block_rows(const Matrix& matrix, std::size_t extra_bytes, int threads) const;

 private:
  template <class T>
  const TraversalNode<T>* nodes() const;

  const Forest& forest_;
  Lazy<Buffer<TraversalNode<float>>> float_nodes_;
  Lazy<std::optional<SideTable>> sides_;
};

}  // namespace adaboost

// The one tree grower. A stump is a tree of depth 1.
//
// Near the root a node is "wide": its rows are a bit mask, and it has a histogram. Smaller nodes
// are lists of rows that are searched directly. Which a node is depends on its size alone, never on
// the threads. They work on each node together until there are enough subtrees to share out.
#pragma once

#include <memory>

#include "learners/tree/router.hpp"
#include "learners/tree/split/histogram_finder.hpp"
#include "learners/tree/split/row_list_finder.hpp"
#include "platform/buffer_pool.hpp"

namespace adaboost {

// Whether a tree that may use `allowed` of the features looks at enough of them in each node for
// histograms of all to pay.
bool uses_histograms(const TreeOptions& options, std::size_t allowed, std::size_t features);

class alignas(64) Grower {
 public:
  // Every leaf gets `sums`. The nodes last until the next call, and `context` must too.
  const Node& grow(TreeContext& context, Key key, ThreadPool& pool);
  // Lists the rows of each leaf in preorder, with those that the tree was not grown on.
  void route(const Node& root, std::vector<RowSet>& leaves, ThreadPool& pool);

 private:
  // Below this share of the rows, a list is smaller than a mask.
  static constexpr std::size_t listed_share = 32;
  // A leaf that may yet be split. It has no `split` if it has still to be searched directly.
  struct OpenLeaf {
    double priority;
    std::ptrdiff_t seniority;
    Node* node;
    auto operator<=>(const OpenLeaf&) const = default;
  };

  void begin(TreeContext& context, const ThreadPool& pool);
  void grow_buds(ThreadPool& pool);
  void share_out(ThreadPool& pool);
  bool is_wide(const Node& node, std::size_t channels) const;
  bool has_room(const Node& node) const;
  bool accept_split(Node& node);
  void add_children(Node& node, RowSet left, RowSet right);
  double rounded_gain(const Node& node) const;
  void offer(Node& node);
  void make_list(RowSet& rows);
  void release_mask(const RowSet& rows);

  // In grower_wide.cpp.
  void start_wide(Node& root, ThreadPool& pool);
  void divide_wide(Node& node, ThreadPool& pool);
  enum class NextStep { leaf, direct, wide, wide_in_own_units };
  NextStep fate_of(Node& child, ThreadPool& pool);
  template <class Prepare>
  void search_wide(std::span<Node* const> nodes, std::size_t rows_added, ThreadPool& pool,
                   Prepare prepare);
  void find_impurity(Node& node);
  void conclude_wide(Node& node, ThreadPool& pool);
  void finish_wide(Node& leaf, ThreadPool& pool);
  void release_histogram(Node& node);

  void start_direct(Node& node, ThreadPool& pool);
  bool examine(Node& node, ThreadPool& pool);
  void divide_direct(Node& node);

  TreeContext* context_ = nullptr;
  Node* root_ = nullptr;
  std::size_t leaves_ = 0;
  std::ptrdiff_t offers_ = 0;
  std::vector<OpenLeaf> buds_;
  std::int64_t rows_in_buds_ = 0;
  bool shares_out_ = false;
  std::vector<std::unique_ptr<Grower>> helpers_;  // one per thread, for subtrees
  Arena arena_;
  Router router_;
  RowListFinder direct_;
  bool direct_is_ready_ = false;
  std::vector<Node*> stack_;
  std::vector<Histogram> spares_;
  HistogramFinder wide_;
  Scanner scanner_;
  BufferPool<std::uint64_t> masks_;
  BufferPool<std::int64_t> histograms_;
  // The histogram of all rows, and the round of the weights that it holds.
  Histogram kept_;
  std::uint64_t kept_round_ = 0;
};

}  // namespace adaboost

// The memory in which one thread grows a tree or some of its subtrees, and the making of nodes.
#pragma once

#include <array>

#include "learners/tree/router.hpp"
#include "platform/buffer_pool.hpp"

namespace adaboost {

class Workspace {
 public:
  // Ends all nodes and masks of the tree before.
  void begin_tree(TreeContext& context);
  TreeContext& context() const { return *context_; }
  // Changes with each tree, so that a finder can tell when to start afresh.
  std::uint64_t tree_number() const { return tree_number_; }

  Node& add_root(Key key);
  // Gives a node that has a split its two children.
  void add_children(Node& node, RowSet left, RowSet right);
  // Sets a node's allowed features.
  void choose_features(Node& node);

  // Divides a mask into two new ones, and takes the old one back.
  std::array<RowSet, 2> divide_mask(const Split& split, const RowSet& rows, ThreadPool& pool);
  // Whether the rows take less memory as a list of 32-bit numbers than as a mask.
  bool are_few(const RowSet& rows) const { return rows.size * 32 < context_->data.rows.size(); }
  // Turns a mask into a list, and takes the mask back. A list stays as it is.
  void make_list(RowSet& rows);
  void release_all_masks() { masks_.give_all_back(); }

  Arena arena;
  Router router;

 private:
  void divide_range(Node& node);
  void release_mask(const RowSet& rows);

  TreeContext* context_ = nullptr;
  std::uint64_t tree_number_ = 0;
  BufferPool<std::uint64_t> masks_;
  std::vector<std::int32_t> varying_features_;  // what nodes draw from; empty if they do not
};

}  // namespace adaboost

#include "learners/tree/workspace.hpp"

#include "learners/tree/leaf_order.hpp"
#include "learners/tree/sums/leaf_sums.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

void Workspace::begin_tree(TreeContext& context) {
  context_ = &context;
  ++tree_number_;
  arena.reset();
  release_all_masks();
  varying_features_.clear();
  if (context.options.feature_share == 1) return;
  for (const std::int32_t feature : context.features) {
    if (!context.data.features[feature].constant) varying_features_.push_back(feature);
  }
}

Node& Workspace::add_root(Key key) {
  const Statistics& statistics = context_->statistics;
  // Weights whose changes are kept cover every row, so the workers need not count them.
  const std::int64_t size =
      statistics.changes
          ? context_->data.rows.size_everywhere
          : context_->communicator().total(static_cast<std::int64_t>(statistics.rows.size));
  return *new (arena.take<Node>(1)) Node{statistics.rows, size, 0, key};
}

void Workspace::add_children(Node& node, RowSet left, RowSet right) {
  const std::int64_t size = context_->communicator().total(static_cast<std::int64_t>(left.size));
  Node* children = arena.take<Node>(2);
  node.left = new (children) Node{left, size, node.depth + 1, derive(node.key, left_stream)};
  node.right = new (children + 1)
      Node{right, node.size - size, node.depth + 1, derive(node.key, right_stream)};
  if (!node.split->saw_missing) node.split->missing_left = 2 * size >= node.size;
  if (!context_->options.monotonic.empty()) divide_range(node);
}

// The ranges of a constrained split's two sides meet midway between their values.
void Workspace::divide_range(Node& node) {
  const Split& split = *node.split;
  node.left->range = node.right->range = node.range;
  const int sign = sign_of_split(context_->options.monotonic, split.feature, split.threshold);
  if (sign == 0) return;
  double middle = 0;
  for (const Node* child : {node.left, node.right}) {
    Node side = *child;  // The child's finder will give it sums of its own.
    side.sums = sums_of_side(*context_, node.sums, split.left_totals, child == node.right,
                             child->size, arena);
    const double value = leaf_value(*context_, side, context_->ordered_output());
    middle += std::clamp(value, node.range.low, node.range.high) / 2;
  }
  (sign > 0 ? node.left : node.right)->range.high = middle;
  (sign > 0 ? node.right : node.left)->range.low = middle;
}

void Workspace::choose_features(Node& node) {
  node.features = context_->features;
  if (varying_features_.empty()) return;
  const auto size = static_cast<std::uint32_t>(varying_features_.size());
  const auto wanted =
      static_cast<std::uint32_t>(std::max(context_->options.feature_share * size + 0.5, 1.0));
  const Key key = derive(node.key, allowed_features_stream);
  // Selection sampling keeps the order: each is taken with the chance that those still wanted have.
  std::int32_t* chosen = arena.take<std::int32_t>(wanted);
  for (std::uint32_t next = 0, count = 0; count < wanted; ++next) {
    chosen[count] = varying_features_[next];
    count += below(key, next, size - next) < wanted - count;
  }
  node.features = {chosen, wanted};
}

std::array<RowSet, 2> Workspace::divide_mask(const Split& split, const RowSet& rows,
                                             ThreadPool& pool) {
  const std::size_t words = words_for(context_->data.rows.size());
  std::uint64_t *left = masks_.take(words).data(), *right = masks_.take(words).data();
  const std::size_t count = router.divide(*context_, split, rows.bits, left, right, pool);
  release_mask(rows);
  return {RowSet{left, nullptr, count}, RowSet{right, nullptr, rows.size - count}};
}

void Workspace::make_list(RowSet& rows) {
  if (!rows.bits) return;
  Row* list = arena.take<Row>(rows.size + list_overrun);
  kernels<RowKernels>().list(rows.bits, 0, context_->data.rows.size(), are_few(rows), list);
  release_mask(rows);
  rows = {nullptr, list, rows.size};
}

void Workspace::release_mask(const RowSet& rows) {
  if (rows.bits) masks_.give_back(rows.bits);
}

}  // namespace adaboost

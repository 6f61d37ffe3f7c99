// The order of growth, the rules for stopping, and the nodes that are searched directly.
#include "learners/tree/grower.hpp"

#include <atomic>
#include <cmath>

namespace adaboost {

bool uses_histograms(const TreeOptions& options, std::size_t allowed, std::size_t features) {
  return (options.max_features == 0 || options.max_features >= allowed) && 2 * allowed >= features;
}

// A wide node pays for every bin and for a bit per training row; a direct one for its own cells.
bool Grower::is_wide(const Node& node, std::size_t channels) const {
  const TreeContext& context = *context_;
  const Dataset& data = context.data;
  if (context.communicator().several()) return true;
  if (!data.for_histograms ||
      !uses_histograms(context.options, context.features.size(), data.features.size())) {
    return false;
  }
  const double planes = context.statistics.by_class() ? channels / 2.0 : 1;
  const auto features = static_cast<double>(data.features.size()),
             size = static_cast<double>(node.size);
  // A sparse column is searched for the node's rows, or they for its entries.
  const double per_feature = data.values.is_dense()
                                 ? 2 * size
                                 : 20 + 8 * std::min(size, data.entry_count / 2.0 / features);
  return per_feature * features > planes * data.code_count + data.rows.size() / 20.0;
}

bool Grower::has_room(const Node& node) const {
  const TreeOptions& options = context_->options;
  return (options.max_depth == 0 || node.depth < options.max_depth) &&
         (options.max_leaf_nodes == 0 || leaves_ < options.max_leaf_nodes) &&
         node.size >= options.min_samples_split && node.size / 2 >= options.min_samples_leaf;
}

bool Grower::accept_split(Node& node) {
  if (!node.split) return false;
  const TreeContext& context = *context_;
  const Statistics& statistics = context.statistics;
  const double gain = node.impurity - node.split->impurity;
  if (statistics.of_gradients() && gain < -tie) return false;  // It does not pay for its lambda.
  if (context.criterion != Criterion::error || statistics.of_targets() || gain > tie) {
    const double least = context.options.min_impurity_decrease;
    return least == 0 || (gain + tie) * (node.measure.scale / context.root_weight) >=
                             least / statistics.spread / statistics.spread;
  }
  // No split lowers the error. On a grid, Harrington's first candidate then wins: a threshold below
  // every value, which gives all rows one answer.
  if (node.depth > 0 || context.options.n_steps == 0 || !statistics.by_class() ||
      statistics.channels != 2) {
    return false;
  }
  for (const std::int32_t feature : context.features) {
    const Bins& bins = context.data.bins[feature];
    if (bins.edges.size() < 2 || bins.below_grid == bins.edges[0]) continue;
    const std::int64_t nothing[2] = {};
    *node.split = {};
    node.split->feature = feature;
    node.split->impurity = node.impurity;
    node.split->threshold = bins.below_grid;
    node.split->saw_missing = true;
    node.split->left_totals = arena_.copy(nothing, 2);
    return true;
  }
  return false;
}

void Grower::add_children(Node& node, RowSet left, RowSet right) {
  const std::int64_t size = context_->communicator().total(static_cast<std::int64_t>(left.size));
  Node* children = arena_.take<Node>(2);
  node.left = new (children) Node{left, size, node.depth + 1, derive(node.key, 0), {}};
  node.right =
      new (children + 1) Node{right, node.size - size, node.depth + 1, derive(node.key, 1), {}};
  if (!node.split->saw_missing) node.split->missing_left = 2 * size >= node.size;
}

// Rounded, so that equal gains of two nodes stay equal. A group of targets far from the rest leaves
// all other gains tiny beside the root's, so there it is the leading digits that are kept.
double Grower::rounded_gain(const Node& node) const {
  const double gain = node.impurity - node.split->impurity;
  const double share = gain * (node.measure.scale / root_->measure.scale);
  if (!context_->statistics.of_targets()) return std::nearbyint(share / tie);
  int exponent;
  const double digits = std::nearbyint(std::ldexp(std::frexp(share, &exponent), 30));
  return gain > tie ? std::ldexp(digits, exponent) : 0;
}

// With a limit on the leaves, the greatest gain goes first. Otherwise the order changes nothing:
// the largest first evens out subtrees for the threads, and the smallest needs few histograms.
void Grower::offer(Node& node) {
  auto priority = static_cast<double>(shares_out_ ? node.size : -node.size);
  rows_in_buds_ += node.size;
  if (context_->options.max_leaf_nodes > 0) {
    priority = rounded_gain(node);
  }
  buds_.push_back({priority, --offers_, &node});
  std::push_heap(buds_.begin(), buds_.end());
}

void Grower::release_mask(const RowSet& rows) {
  if (rows.bits) masks_.give_back(rows.bits);
}

void Grower::make_list(RowSet& rows) {
  if (!rows.bits) return;
  Row* list = arena_.take<Row>(rows.size + 16);
  const std::size_t end = context_->data.rows.size();
  kernels<RowKernels>().list(rows.bits, 0, end, rows.size * listed_share < end, list);
  release_mask(rows);
  rows = {nullptr, list, rows.size};
}

void Grower::begin(TreeContext& context, const ThreadPool& pool) {
  context_ = &context;
  arena_.reset();
  masks_.give_all_back();
  histograms_.give_all_back();
  buds_.clear();
  rows_in_buds_ = 0;
  leaves_ = 1;
  shares_out_ =
      pool.size() > 1 && context.options.max_leaf_nodes == 0 && !context.communicator().several();
  direct_is_ready_ = false;
  wide_.begin_tree(context, pool.size());
}

const Node& Grower::grow(TreeContext& context, Key key, ThreadPool& pool) {
  begin(context, pool);
  const RowSet& rows = context.statistics.rows;
  const std::int64_t size =
      context.statistics.changes
          ? context.data.rows.size_everywhere
          : context.communicator().total(static_cast<std::int64_t>(rows.size));
  root_ = new (arena_.take<Node>(1)) Node{rows, size, 0, key, {}};
  is_wide(*root_, context.statistics.channels) ? start_wide(*root_, pool)
                                               : start_direct(*root_, pool);
  grow_buds(pool);
  return *root_;
}

void Grower::grow_buds(ThreadPool& pool) {
  while (!buds_.empty()) {
    Node& node = *buds_.front().node;
    if (shares_out_ && 1.5 * pool.size() * node.size <= rows_in_buds_) return share_out(pool);
    std::pop_heap(buds_.begin(), buds_.end());
    buds_.pop_back();
    rows_in_buds_ -= node.size;
    // A shard without rows has no bits either.
    const bool wide = node.rows.bits || context_->communicator().several();
    if (leaves_ == context_->options.max_leaf_nodes) {
      if (wide) finish_wide(node, pool);
    } else if (wide) {
      ++leaves_;
      divide_wide(node, pool);
    } else if (node.split || examine(node, pool)) {
      ++leaves_;
      divide_direct(node);
      for (Node* child : {node.left, node.right}) start_direct(*child, pool);
    }
    if (node.depth > 0) pool.check();
  }
}

void Grower::share_out(ThreadPool& pool) {
  while (std::ssize(helpers_) < pool.size()) helpers_.push_back(std::make_unique<Grower>());
  std::ranges::sort(buds_, std::greater());
  double work = 0;
  for (const OpenLeaf& bud : buds_) {
    const bool goes_on = !bud.node->split || bud.node->depth + 1 != context_->options.max_depth;
    work +=
        500 + 0.3 * bud.node->size * (context_->stride() - 1 + goes_on * context_->features.size());
  }
  std::atomic<std::size_t> next = 0;
  pool.run(pool.size(), work, [&](std::size_t index, int thread) {
    ThreadPool own(pool, thread);
    Grower& helper = *helpers_[index];
    helper.begin(*context_, own);
    for (std::size_t bud; (bud = next++) < buds_.size(); helper.grow_buds(own)) {
      Node& node = *buds_[bud].node;
      node.split ? helper.offer(node) : helper.start_direct(node, own);
    }
  });
}

void Grower::start_direct(Node& first, ThreadPool& pool) {
  if (!std::exchange(direct_is_ready_, true)) direct_.begin_tree(*context_);
  make_list(first.rows);
  if (shares_out_) return offer(first);
  if (context_->options.max_leaf_nodes > 0) {
    if (examine(first, pool)) offer(first);
    return;
  }
  for (stack_ = {&first}; !stack_.empty();) {
    Node& node = *stack_.back();
    stack_.pop_back();
    if (!examine(node, pool)) continue;
    divide_direct(node);
    stack_.push_back(node.right);
    stack_.push_back(node.left);
    if (node.size >= 64) pool.check();
  }
}

bool Grower::examine(Node& node, ThreadPool& pool) {
  if (node.size == 0) return false;
  direct_.measure(node, arena_);
  if (node.depth == 0) context_->root_weight = node.measure.weight;
  if (context_->is_pure(node.impurity) || !has_room(node)) return false;
  node.split = direct_.search(arena_, pool);
  return accept_split(node);
}

void Grower::divide_direct(Node& node) {
  const std::span<Row> rows(const_cast<Row*>(node.rows.list), node.rows.size);
  const Code* codes = direct_.codes(node, node.split->feature);
  const std::size_t left = router_.divide(context_->data, *node.split, rows, codes);
  if (node.split->inside && (left == 0 || left == rows.size()))
    throw std::invalid_argument("X was changed during fit.");
  add_children(node, {nullptr, rows.data(), left},
               {nullptr, rows.data() + left, rows.size() - left});
}

void Grower::route(const Node& root, std::vector<RowSet>& leaves, ThreadPool& pool) {
  const Dataset& data = context_->data;
  const std::size_t size = data.rows.size();
  const bool has_all = root.size == data.rows.size_everywhere;
  if (!has_all) masks_.give_all_back();

  Buffer<Code> codes;
  std::vector<std::pair<const Node*, RowSet>> stack{{&root, data.rows.all()}};
  while (!stack.empty()) {
    auto [node, rows] = stack.back();
    stack.pop_back();
    if (!node->left) {
      leaves.push_back(has_all ? node->rows : rows);
      continue;
    }
    RowSet left, right;
    if (!has_all) {
      const Split split = router_.for_any_row(*context_, *node->split);
      if (rows.size * listed_share < size) make_list(rows);
      if (rows.bits) {
        std::uint64_t* sides[] = {masks_.take(words_for(size)).data(),
                                  masks_.take(words_for(size)).data()};
        left = {sides[0], nullptr,
                router_.divide(*context_, split, rows.bits, sides[0], sides[1], pool)};
        right = {sides[1], nullptr, rows.size - left.size};
        release_mask(rows);
      } else {
        const std::span<Row> list(const_cast<Row*>(rows.list), rows.size);
        data.read_codes(split.feature, list, room(codes, list.size()));
        left = {nullptr, rows.list, router_.divide(data, split, list, codes.data())};
        right = {nullptr, rows.list + left.size, rows.size - left.size};
      }
    }
    stack.emplace_back(node->right, right);
    stack.emplace_back(node->left, left);
  }
}

}  // namespace adaboost

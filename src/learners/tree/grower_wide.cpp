// The grower's wide nodes, and the cheapest way to each one's histogram.
#include "learners/tree/grower.hpp"
#include "learners/tree/sums/node_sums.hpp"
#include "learners/tree/sums/whole_histogram.hpp"

namespace adaboost {

namespace {
// Growing best first, waiting leaves beyond this many give up their histograms.
constexpr std::size_t most_histograms = 40;
}  // namespace

void Grower::find_impurity(Node& node) {
  if (node.measure.channels < 2) return;
  scanner_.begin(*context_, node.measure);
  node.impurity = scanner_.impurity();
}

void Grower::release_histogram(Node& node) {
  if (node.histogram) histograms_.give_back(std::exchange(node.histogram, nullptr)->data());
}

void Grower::finish_wide(Node& leaf, ThreadPool& pool) {
  release_histogram(leaf);
  if (leaf.size > 0) settle_sums(*context_, leaf, arena_, pool);
  if (leaf.depth > 1 && leaf.rows.size * listed_share < context_->data.rows.size())
    make_list(leaf.rows);
}

void Grower::conclude_wide(Node& node, ThreadPool& pool) {
  if (!accept_split(node)) return finish_wide(node, pool);
  if (histograms_.in_use() > most_histograms) release_histogram(node);
  offer(node);
}

template <class Prepare>
void Grower::search_wide(std::span<Node* const> nodes, std::size_t rows_added, ThreadPool& pool,
                         Prepare prepare) {
  if (!WholeHistogram::pays(*context_, rows_added, pool)) {
    return wide_.search(nodes, std::ref(prepare), rows_added, arena_, pool);
  }
  prepare(WholeHistogram(*context_, spares_, pool));
  wide_.search(nodes, [](const HistogramBlock&) {}, 0, arena_, pool);
}

void Grower::start_wide(Node& root, ThreadPool& pool) {
  TreeContext& context = *context_;

  const WeightChanges* changes = context.statistics.changes;
  const bool has_totals = changes || !context.statistics.totals.empty();
  root.measure = has_totals ? measure_kept(context, root.size, arena_)
                            : measure_rows(context, root, arena_, pool);
  context.root_weight = root.measure.weight;
  find_impurity(root);
  if (context.is_pure(root.impurity) || !has_room(root)) return finish_wide(root, pool);

  const bool current = changes && !kept_.empty() && changes->round == kept_round_;
  const bool follows = changes && !kept_.empty() && changes->round == kept_round_ + 1;
  std::size_t rows_added = current || follows ? 0 : root.rows.size;
  for (std::size_t i = 0; follows && i < changes->pieces.size(); ++i) {
    const WeightChanges::Piece& piece = changes->pieces[i];
    rows_added += changes->afresh[piece.channel] ? piece.end - piece.begin : piece.rows.size();
  }
  if (changes) {
    kept_.resize(HistogramBlock::size(context));
    kept_round_ = changes->round;
  }
  root.histogram = changes ? &kept_ : &histograms_.take(HistogramBlock::size(context));
  if (follows || current) {
    const auto prepare = [&](const HistogramBlock& block) {
      if (follows) block.follow(kept_, *changes, root.measure);
    };
    wide_.search({&root_, 1}, std::ref(prepare), rows_added, arena_, pool);
  } else {
    search_wide({&root_, 1}, rows_added, pool,
                [&](const auto& part) { part.fill(*root.histogram, root.rows, root.measure); });
  }
  conclude_wide(root, pool);
}

Grower::NextStep Grower::fate_of(Node& child, ThreadPool& pool) {
  const bool may_split = has_room(child) && child.measure.channels > 1;
  if (may_split && !is_wide(child, child.measure.channels)) return NextStep::direct;
  if (child.size > 0) find_impurity(child);
  const bool is_far = context_->statistics.of_targets() && child.impurity < least_variance_share;
  const bool needs_units = may_split && (is_far || is_light(*context_, child));
  if (needs_units) {
    child.measure = measure_rows(*context_, child, arena_, pool);
    child.impurity = 0;
    find_impurity(child);
  }
  if (!may_split || context_->is_pure(child.impurity)) return NextStep::leaf;
  return needs_units ? NextStep::wide_in_own_units : NextStep::wide;
}

void Grower::divide_wide(Node& node, ThreadPool& pool) {
  const TreeContext& context = *context_;

  const std::size_t words = words_for(context.data.rows.size());
  std::uint64_t *left = masks_.take(words).data(), *right = masks_.take(words).data();
  const std::size_t count = router_.divide(context, *node.split, node.rows.bits, left, right, pool);
  add_children(node, {left, nullptr, count}, {right, nullptr, node.rows.size - count});
  release_mask(node.rows);

  const bool larger = node.right->size > node.left->size;
  Node* const children[] = {larger ? node.left : node.right, larger ? node.right : node.left};
  Node &small = *children[0], &large = *children[1];
  for (Node* child : children) {
    child->measure = measure_part(context, node.measure, node.split->left_totals,
                                  child == node.right, child->size, arena_);
  }
  const NodeSums small_part = small.measure;
  const NextStep fates[] = {fate_of(small, pool), fate_of(large, pool)};
  const bool is_searched[] = {fates[0] >= NextStep::wide, fates[1] >= NextStep::wide};

  // The larger child inherits its parent's histogram, less the rows of the smaller.
  const bool inherits = node.histogram && fates[1] == NextStep::wide;
  if (!inherits) release_histogram(node);
  if (inherits && node.histogram != &kept_) large.histogram = node.histogram;
  const std::span searched(children + !is_searched[0], is_searched[0] + is_searched[1]);
  for (Node* child : searched) {
    if (!child->histogram) child->histogram = &histograms_.take(HistogramBlock::size(context));
  }
  const auto prepare = [&](const auto& part) {
    if (is_searched[0]) part.fill(*small.histogram, small.rows, small.measure);
    if (inherits && fates[0] == NextStep::wide) {
      part.subtract(node, small, large);
    } else if (inherits) {
      part.copy(*node.histogram, node.measure, *large.histogram);
      part.remove(*large.histogram, small.rows, small_part);
    } else if (is_searched[1]) {
      part.fill(*large.histogram, large.rows, large.measure);
    }
  };
  if (!searched.empty())
    search_wide(searched, inherits ? small.rows.size : node.rows.size, pool, prepare);

  for (const int side : {0, 1}) {
    if (fates[side] == NextStep::leaf) finish_wide(*children[side], pool);
    if (fates[side] == NextStep::direct) start_direct(*children[side], pool);
    if (is_searched[side]) conclude_wide(*children[side], pool);
  }
}

}  // namespace adaboost

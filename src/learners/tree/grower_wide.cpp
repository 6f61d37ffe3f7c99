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
  scanner_.begin(*growth_, node.measure);
  node.impurity = scanner_.impurity();
}

void Grower::release_histogram(Node& node) {
  if (node.histogram) histograms_.give_back(std::exchange(node.histogram, nullptr)->data());
}

void Grower::finish_wide(Node& leaf, Team& team) {
  release_histogram(leaf);
  if (leaf.size > 0) settle_sums(*growth_, leaf, arena_, team);
  if (leaf.depth > 1 && leaf.rows.size * listed_share < growth_->data.rows.size())
    make_list(leaf.rows);
}

void Grower::conclude_wide(Node& node, Team& team) {
  if (!accept_split(node)) return finish_wide(node, team);
  if (histograms_.in_use() > most_histograms) release_histogram(node);
  offer(node);
}

template <class Prepare>
void Grower::search_wide(std::span<Node* const> nodes, std::size_t rows_added, Team& team,
                         Prepare prepare) {
  if (!WholeHistogram::pays(*growth_, rows_added, team)) {
    return wide_.search(nodes, std::ref(prepare), rows_added, arena_, team);
  }
  prepare(WholeHistogram(*growth_, spares_, team));
  wide_.search(nodes, [](const HistogramBlock&) {}, 0, arena_, team);
}

void Grower::start_wide(Node& root, Team& team) {
  Growth& growth = *growth_;

  const WeightChanges* changes = growth.statistics.changes;
  const bool has_totals = changes || !growth.statistics.totals.empty();
  root.measure = has_totals ? measure_kept(growth, root.size, arena_)
                            : measure_rows(growth, root, arena_, team);
  growth.root_weight = root.measure.weight;
  find_impurity(root);
  if (growth.is_pure(root.impurity) || !has_room(root)) return finish_wide(root, team);

  const bool current = changes && !kept_.empty() && changes->round == kept_round_;
  const bool follows = changes && !kept_.empty() && changes->round == kept_round_ + 1;
  std::size_t rows_added = current || follows ? 0 : root.rows.size;
  for (std::size_t i = 0; follows && i < changes->pieces.size(); ++i) {
    const WeightChanges::Piece& piece = changes->pieces[i];
    rows_added += changes->afresh[piece.channel] ? piece.end - piece.begin : piece.rows.size();
  }
  if (changes) {
    kept_.resize(HistogramBlock::size(growth));
    kept_round_ = changes->round;
  }
  root.histogram = changes ? &kept_ : &histograms_.take(HistogramBlock::size(growth));
  if (follows || current) {
    const auto prepare = [&](const HistogramBlock& block) {
      if (follows) block.follow(kept_, *changes, root.measure);
    };
    wide_.search({&root_, 1}, std::ref(prepare), rows_added, arena_, team);
  } else {
    search_wide({&root_, 1}, rows_added, team,
                [&](const auto& part) { part.fill(*root.histogram, root.rows, root.measure); });
  }
  conclude_wide(root, team);
}

Grower::Fate Grower::fate_of(Node& child, Team& team) {
  const bool may_split = has_room(child) && child.measure.channels > 1;
  if (may_split && !is_wide(child, child.measure.channels)) return Fate::direct;
  if (child.size > 0) find_impurity(child);
  const bool is_far = growth_->statistics.of_targets() && child.impurity < least_variance_share;
  const bool needs_units = may_split && (is_far || is_light(*growth_, child));
  if (needs_units) {
    child.measure = measure_rows(*growth_, child, arena_, team);
    child.impurity = 0;
    find_impurity(child);
  }
  if (!may_split || growth_->is_pure(child.impurity)) return Fate::leaf;
  return needs_units ? Fate::wide_in_own_units : Fate::wide;
}

void Grower::divide_wide(Node& node, Team& team) {
  const Growth& growth = *growth_;

  const std::size_t words = words_for(growth.data.rows.size());
  std::uint64_t *left = masks_.take(words).data(), *right = masks_.take(words).data();
  const std::size_t count = router_.divide(growth, *node.split, node.rows.bits, left, right, team);
  add_children(node, {left, nullptr, count}, {right, nullptr, node.rows.size - count});
  release_mask(node.rows);

  const bool larger = node.right->size > node.left->size;
  Node* const children[] = {larger ? node.left : node.right, larger ? node.right : node.left};
  Node &small = *children[0], &large = *children[1];
  for (Node* child : children) {
    child->measure = measure_part(growth, node.measure, node.split->left_totals,
                                  child == node.right, child->size, arena_);
  }
  const Measure small_part = small.measure;
  const Fate fates[] = {fate_of(small, team), fate_of(large, team)};
  const bool is_searched[] = {fates[0] >= Fate::wide, fates[1] >= Fate::wide};

  // The larger child inherits its parent's histogram, less the rows of the smaller.
  const bool inherits = node.histogram && fates[1] == Fate::wide;
  if (!inherits) release_histogram(node);
  if (inherits && node.histogram != &kept_) large.histogram = node.histogram;
  const std::span searched(children + !is_searched[0], is_searched[0] + is_searched[1]);
  for (Node* child : searched) {
    if (!child->histogram) child->histogram = &histograms_.take(HistogramBlock::size(growth));
  }
  const auto prepare = [&](const auto& part) {
    if (is_searched[0]) part.fill(*small.histogram, small.rows, small.measure);
    if (inherits && fates[0] == Fate::wide) {
      part.subtract(node, small, large);
    } else if (inherits) {
      part.copy(*node.histogram, node.measure, *large.histogram);
      part.remove(*large.histogram, small.rows, small_part);
    } else if (is_searched[1]) {
      part.fill(*large.histogram, large.rows, large.measure);
    }
  };
  if (!searched.empty())
    search_wide(searched, inherits ? small.rows.size : node.rows.size, team, prepare);

  for (const int side : {0, 1}) {
    if (fates[side] == Fate::leaf) finish_wide(*children[side], team);
    if (fates[side] == Fate::direct) start_direct(*children[side], team);
    if (is_searched[side]) conclude_wide(*children[side], team);
  }
}

}  // namespace adaboost

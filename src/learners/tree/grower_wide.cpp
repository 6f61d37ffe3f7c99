// The grower's wide nodes, and the cheapest way to each one's histogram.
#include "learners/tree/grower.hpp"
#include "learners/tree/measure.hpp"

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
  if (leaf.size > 0) settle_sums(*growth_, leaf, lanes_[0].arena, team);
  if (leaves_ > 2 && leaf.rows.size * listed_share < growth_->data.rows.size())
    make_list(leaf.rows);
}

void Grower::conclude_wide(Node& node, Team& team) {
  if (!accept_split(node, lanes_[0].arena)) return finish_wide(node, team);
  if (histograms_.in_use() > most_histograms) release_histogram(node);
  offer(node);
}

void Grower::start_wide(Node& root, Team& team) {
  Growth& growth = *growth_;
  Arena& arena = lanes_[0].arena;
  const WeightChanges* changes = growth.statistics.changes;
  root.measure =
      changes ? measure_kept(growth, root.size, arena) : measure_rows(growth, root, arena, team);
  growth.root_weight = root.measure.weight;
  find_impurity(root);
  if (root.impurity <= tie || !has_room(root)) return finish_wide(root, team);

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
  const auto prepare = [&](const HistogramBlock& block) {
    if (follows) {
      block.follow(kept_, *changes, root.measure);
    } else if (!current) {
      block.fill(*root.histogram, root.rows, root.measure);
    }
  };
  wide_.begin_tree(growth, team.size());
  wide_.search({&root_, 1}, std::ref(prepare), rows_added, arena, team);
  conclude_wide(root, team);
}

// Returns whether the child is to be searched as a wide node; if not, it has been dealt with.
bool Grower::prepare_child(Node& child, bool& in_parents_units, Team& team) {
  const bool may_split = has_room(child) && child.measure.channels > 1;
  if (may_split && !is_wide(child, child.measure.channels)) {
    start_direct(child, team);
    return false;
  }
  in_parents_units = !may_split || !is_light(child);
  if (!in_parents_units) child.measure = measure_rows(*growth_, child, lanes_[0].arena, team);
  if (child.size > 0) find_impurity(child);
  if (may_split && child.impurity > tie) return true;
  finish_wide(child, team);
  return false;
}

void Grower::divide_wide(Node& node, Team& team) {
  const Growth& growth = *growth_;
  Arena& arena = lanes_[0].arena;
  const std::size_t words = words_for(growth.data.rows.size());
  std::uint64_t *left = masks_.take(words).data(), *right = masks_.take(words).data();
  const std::size_t count =
      lanes_[0].router.divide(growth, *node.split, node.rows.bits, left, right, team);
  add_children(node, {left, nullptr, count}, {right, nullptr, node.rows.size - count}, arena);
  release_mask(node.rows);

  Node* const children[] = {node.left, node.right};
  Measure parts[2];
  bool is_searched[2], in_units[2] = {};
  Node* searched[2];
  std::size_t jobs = 0;
  for (const bool side : {false, true}) {
    Node& child = *children[side];
    child.measure = parts[side] =
        measure_part(growth, node.measure, node.split->left_totals, side, child.size, arena);
    is_searched[side] = prepare_child(child, in_units[side], team);
    if (is_searched[side]) searched[jobs++] = &child;
  }
  if (jobs == 0) return release_histogram(node);

  // The larger child inherits its parent's histogram, less the rows of the smaller.
  const bool larger = node.right->size > node.left->size;
  Node &large = *children[larger], &small = *children[!larger];
  const bool inherits = node.histogram && is_searched[larger] && in_units[larger];
  const bool subtracts = inherits && is_searched[!larger] && in_units[!larger];
  const bool in_place = inherits && node.histogram != &kept_;
  if (!inherits) release_histogram(node);
  for (Node* child : std::span(searched, jobs)) {
    child->histogram = in_place && child == &large
                           ? node.histogram
                           : &histograms_.take(HistogramBlock::size(growth));
  }
  const auto prepare = [&](const HistogramBlock& block) {
    if (is_searched[!larger]) block.fill(*small.histogram, small.rows, small.measure);
    if (subtracts) {
      block.subtract(node, small, large);
    } else if (inherits) {
      block.copy(*node.histogram, node.measure, *large.histogram);
      block.remove(*large.histogram, small.rows, parts[!larger]);
    } else if (is_searched[larger]) {
      block.fill(*large.histogram, large.rows, large.measure);
    }
  };
  const std::size_t rows_added = inherits ? small.rows.size : node.rows.size;
  wide_.search({searched, jobs}, std::ref(prepare), rows_added, arena, team);
  for (Node* child : std::span(searched, jobs)) conclude_wide(*child, team);
}

}  // namespace adaboost

#include "learners/tree/split/row_list_finder.hpp"

#include <numeric>

#include "kernels/training/quantise.hpp"
#include "learners/tree/sums/node_sums.hpp"

namespace adaboost {

namespace {
// The cells of several features are scored together, as long as they stay in the cache.
constexpr std::size_t most_waiting_sums = 8192;
// In a node of more rows, one feature takes long enough to be worth a look for an interrupt.
constexpr std::int64_t many_rows = 4096;
constexpr std::size_t all_codes = std::size_t{1} << 8 * sizeof(Code);
}  // namespace

void RowListFinder::search(Node& node, ThreadPool& pool) {
  begin_tree_if_new();
  node.is_searched = true;
  workspace_.make_list(node.rows);
  if (node.size == 0) return;
  add_up(node, workspace_.arena);
  if (node.depth == 0) workspace_.context().root_weight = node.sums.weight;
  if (context_->is_pure(node.impurity) || !rules_.has_room(node)) return;
  workspace_.choose_features(node);
  node.split = best_split(workspace_.arena, pool);
}

SplitFinder::Children RowListFinder::conclude(Node& node, ThreadPool&) {
  if (!node.split) return {};
  begin_tree_if_new();
  const auto [left, right] = workspace_.router.divide(context_->data, *node.split, node.rows,
                                                      codes(node, node.split->feature));
  if (node.split->inside && (left.size == 0 || right.size == 0)) {
    throw std::invalid_argument("X was changed during fit.");
  }
  workspace_.add_children(node, left, right);
  return {node.left, node.right};
}

void RowListFinder::begin_tree_if_new() {
  if (tree_number_ == workspace_.tree_number()) return;
  tree_number_ = workspace_.tree_number();
  const TreeContext& context = workspace_.context();
  context_ = &context;
  order_.begin_tree(context);
  codes_node_ = nullptr;
  identity_.resize(context.statistics.channels + 1);
  std::iota(identity_.begin(), identity_.end(), 0);
  if (seen_.empty()) {
    seen_.assign(words_for(all_codes), 0);
    seen_again_ = seen_;
    cell_of_code_.resize(all_codes);
  }
}

void RowListFinder::add_up(Node& node, Arena& arena) {
  node_ = &node;
  node.impurity = 0;
  const bool by_class = context_->statistics.by_class();
  const bool may_be_impure = by_class ? sum_classes(node, arena) : sum_channels(node, arena);
  if (!may_be_impure) return;
  context_->type().normalise(context_->statistics, node.sums);
  node.sums.source[node.sums.channels] = static_cast<std::uint32_t>(identity_.size() - 1);
  node.sums.totals[node.sums.channels] = node.size;
  scanner_.begin(*context_, node, noise_gain(*context_, node));
  node.impurity = scanner_.impurity();
}

// The rows of a class are consecutive in the list.
bool RowListFinder::sum_classes(Node& node, Arena& arena) {
  const Statistics& statistics = context_->statistics;
  const TrainingRows& training = context_->data.rows;
  const std::span<const Row> own = rows();
  const std::size_t span = training.class_of(own.back()) - training.class_of(own.front()) + 1;
  NodeSums& node_sums = node.sums = blank_sums(std::min(span, own.size()), arena);
  node_sums.reals = arena.take<double>(node_sums.channels);
  double* values = room(values_, own.size());
  std::uint32_t* channels = room(channels_, own.size());
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < own.size(); ++count) {
    const std::size_t k = node_sums.source[count] =
        static_cast<std::uint32_t>(training.class_of(own[i]));
    double sum = 0;
    for (const Row end = training.class_start[k + 1]; i < own.size() && own[i] < end; ++i) {
      sum += values[i] = statistics.values[own[i]];
      channels[i] = count;
    }
    // Until the units are known, a class's total holds where its rows end.
    node_sums.totals[count] = static_cast<std::int64_t>(i);
    node_sums.reals[count] = sum * statistics.factor(k);
  }
  node_sums.channels = count;
  node_sums.weight = node_sums.reals[0];
  if (count == 1) return false;

  context_->type().choose_units(statistics, node_sums);
  std::int64_t* amounts = room(amounts_, own.size());
  for (std::size_t k = 0, i = 0; k < count; ++k) {
    const double unit = node_sums.units[k];
    std::int64_t total = 0;
    for (const std::size_t end = node_sums.totals[k]; i < end; ++i) {
      total += amounts[i] = quantise(values[i], unit);
    }
    node_sums.totals[k] = total;
  }
  return true;
}

bool RowListFinder::sum_channels(Node& node, Arena& arena) {
  const Statistics& statistics = context_->statistics;
  const SumKernels& kernel = kernels<SumKernels>();
  const std::size_t channels = statistics.channels, stride = context_->stride();
  const std::span<const Row> own = rows();
  NodeSums& node_sums = node.sums = blank_sums(channels, arena);
  node_sums.reals = arena.take<double>(channels);
  const bool has_fixed_unit = context_->type().has_fixed_unit;
  if (!has_fixed_unit) {
    add_about_centre(statistics, node_->rows, node_sums, [&] {
      std::fill_n(node_sums.reals, channels, 0);
      kernel.add_values(statistics.row_values(node_sums.centre), own.data(), own.size(),
                        node_sums.reals);
    });
    node_sums.weight = node_sums.reals[0];
    if (own.size() == 1 && context_->type().one_row_is_pure) return false;
  }

  context_->type().choose_units(statistics, node_sums);
  std::int64_t* amounts = room(amounts_, own.size() * stride);
  scratch_.reset();
  std::int64_t* totals = scratch_.take<std::int64_t>(stride);
  std::fill_n(totals, stride, 0);
  kernel.amounts(statistics.row_values(node_sums.centre), node_sums.units, own.data(), own.size(),
                 stride, amounts);
  kernel.add_amounts(amounts, own.size(), stride, totals);
  std::copy_n(totals, channels, node_sums.totals);
  for (std::size_t k = 0; has_fixed_unit && k < channels; ++k)
    node_sums.reals[k] = totals[k] * (1 / statistics.unit);
  return true;
}

// With `max_features`, that many are tried; if those are all constant, the first that is not too.
Split* RowListFinder::best_split(Arena& arena, ThreadPool& pool) {
  const Dataset& data = context_->data;
  const std::size_t count = node_->features.size();
  const std::size_t enough =
      context_->options.max_features ? context_->options.max_features : count;
  scratch_.reset();
  scratch_used_ = 0;
  order_.begin_node(*node_);
  if (!data.values.is_dense()) {
    place_of_row_.resize(data.rows.size());
    for (Row place = 0; place < rows().size(); ++place) place_of_row_[rows()[place]] = place;
  }
  const bool allows_any_cut = !context_->has_many_categories && context_->options.monotonic.empty();
  bool found = enough >= count;
  for (std::uint32_t rank = 0; rank < count && !(found && rank >= enough); ++rank) {
    const std::size_t feature = order_.feature(rank);
    bool differ;
    if (data.values.is_dense()) {
      if (data.features[feature].constant) continue;
      differ = add_dense(feature, rank);
    } else {
      const std::size_t entries = data.read_entries(feature, rows(), place_of_row_.data(),
                                                    room(places_, rows().size() + list_overrun),
                                                    room(cell_of_row_, rows().size() + 1));
      if (entries == 0 && !data.usual_is_mixed) continue;
      differ = add_sparse(feature, rank, entries);
    }
    found = found || differ || values_differ(feature);
    // Two rows are parted perfectly by the first feature that parts them at all.
    if (differ && node_->size == 2 && allows_any_cut) break;
    if (node_->size > many_rows || data.features[feature].codes > many_codes) pool.check();
    if (scratch_used_ < most_waiting_sums) continue;
    scanner_.flush();
    scratch_.reset();
    scratch_used_ = 0;
  }
  scanner_.open_all(*this, pool, 0);
  return scanner_.result(*this, arena);
}

// Whether the feature's values differ, given that all the node's rows have one code.
bool RowListFinder::values_differ(std::size_t number) {
  const Dataset& data = context_->data;
  if (!data.features[number].has_mixed) return false;
  Code code;
  data.read_codes(number, rows().first(1), &code);
  if (!data.mixed[data.features[number].slot + code]) return false;
  const double first = data.values.value(number, rows()[0]);
  return std::ranges::any_of(rows(),
                             [&](Row row) { return data.values.value(number, row) != first; });
}

const Code* RowListFinder::codes(const Node& node, std::size_t feature) const {
  if (codes_node_ != &node || codes_feature_ != feature) {
    context_->data.read_codes(feature, {node.rows.list, node.rows.size},
                              room(codes_, node.rows.size));
    codes_node_ = &node;
    codes_feature_ = feature;
  }
  return codes_.data();
}

std::span<const Row> RowListFinder::sorted(std::size_t feature, Code code, RowSorter& sorter,
                                           Arena& arena) const {
  const std::span<const Row> own = rows();
  Row* places = room(places_, own.size() + list_overrun);
  const std::size_t count =
      kernels<RowKernels>().find(codes(*node_, feature), own.size(), code, code, places);
  const std::span<Row> found(arena.take<Row>(count), count);
  for (std::size_t i = 0; i < count; ++i) found[i] = own[places[i]];
  if (count > 1) sorter.sort(context_->data, feature, found);
  return found;
}

Code RowListFinder::next_code(std::size_t feature, Code code) const {
  // Codes up to `code` wrap around to above all others. The offset suits a signed minimum.
  const auto offset = static_cast<Code>(code + 0x8001);
  std::int16_t least = 0x7FFF;
  for (const Code other : std::span(codes(*node_, feature), node_->rows.size)) {
    least = std::min(least, static_cast<std::int16_t>(other - offset));
  }
  const auto next = static_cast<Code>(least + offset);
  return next > code ? next : 0;
}

}  // namespace adaboost

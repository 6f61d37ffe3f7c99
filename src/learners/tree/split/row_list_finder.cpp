#include "learners/tree/split/row_list_finder.hpp"

#include <bit>
#include <numeric>

#include "kernels/training/histogram.hpp"
#include "kernels/training/quantise.hpp"
#include "learners/tree/sums/node_sums.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {
// The cells of several features are scored together, as long as they stay in the cache.
constexpr std::size_t most_waiting_sums = 8192;
constexpr std::size_t few_rows = 16;
}  // namespace

void RowListFinder::begin_tree(const TreeContext& context) {
  context_ = &context;
  order_.begin_tree(context);
  codes_node_ = nullptr;
  identity_.resize(context.statistics.channels + 1);
  std::iota(identity_.begin(), identity_.end(), 0);
  if (seen_.empty()) {
    seen_.assign(words_for(65536), 0);
    seen_again_ = seen_;
    cell_of_code_.resize(65536);
  }
}

void RowListFinder::measure(Node& node, Arena& arena) {
  node_ = &node;
  node.impurity = 0;
  const bool by_class = context_->statistics.by_class();
  if (!(by_class ? measure_classes(node, arena) : measure_others(node, arena))) return;
  normalise(context_->statistics, node.measure);
  node.measure.source[node.measure.channels] = static_cast<std::uint32_t>(identity_.size() - 1);
  node.measure.totals[node.measure.channels] = node.size;
  scanner_.begin(*context_, node.measure, noise_gain(*context_, node));
  node.impurity = scanner_.impurity();
}

// Returns false, with only `sums` and `weight` set, if the node is plainly pure.
bool RowListFinder::measure_classes(Node& node, Arena& arena) {
  const Statistics& statistics = context_->statistics;
  const TrainingRows& training = context_->data.rows;
  const std::span<const Row> own = rows();
  const std::size_t span = training.class_of(own.back()) - training.class_of(own.front()) + 1;
  NodeSums& measure = node.measure = blank_measure(std::min(span, own.size()), arena);
  measure.sums = arena.take<double>(measure.channels);
  double* values = room(values_, own.size());
  std::uint32_t* channels = room(channels_, own.size());
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < own.size(); ++count) {
    const std::size_t k = measure.source[count] =
        static_cast<std::uint32_t>(training.class_of(own[i]));
    double sum = 0;
    for (const Row end = training.class_start[k + 1]; i < own.size() && own[i] < end; ++i) {
      sum += values[i] = statistics.values[own[i]];
      channels[i] = count;
    }
    measure.totals[count] = static_cast<std::int64_t>(i);
    measure.sums[count] = sum * statistics.factor(k);
  }
  measure.channels = count;
  measure.weight = measure.sums[0];
  if (count == 1) return false;

  choose_units(statistics, measure);
  std::int64_t* amounts = room(amounts_, own.size());
  for (std::size_t k = 0, i = 0; k < count; ++k) {
    const double unit = measure.units[k];
    std::int64_t total = 0;
    for (const std::size_t end = measure.totals[k]; i < end; ++i) {
      total += amounts[i] = quantise(values[i], unit);
    }
    measure.totals[k] = total;
  }
  return true;
}

bool RowListFinder::measure_others(Node& node, Arena& arena) {
  const Statistics& statistics = context_->statistics;
  const SumKernels& kernel = kernels<SumKernels>();
  const std::size_t channels = statistics.channels, stride = context_->stride();
  const std::span<const Row> own = rows();
  NodeSums& measure = node.measure = blank_measure(channels, arena);
  measure.sums = arena.take<double>(channels);
  if (!statistics.of_gradients()) {
    add_about_centre(statistics, node_->rows, measure, [&] {
      std::fill_n(measure.sums, channels, 0);
      kernel.add_values(statistics.row_values(measure.centre), own.data(), own.size(),
                        measure.sums);
    });
    measure.weight = measure.sums[0];
    if (own.size() == 1 && statistics.of_targets()) return false;
  }

  choose_units(statistics, measure);
  std::int64_t* amounts = room(amounts_, own.size() * stride);
  scratch_.reset();
  std::int64_t* totals = scratch_.take<std::int64_t>(stride);
  std::fill_n(totals, stride, 0);
  kernel.amounts(statistics.row_values(measure.centre), measure.units, own.data(), own.size(),
                 stride, amounts);
  kernel.add_amounts(amounts, own.size(), stride, totals);
  std::copy_n(totals, channels, measure.totals);
  for (std::size_t k = 0; statistics.of_gradients() && k < channels; ++k)
    measure.sums[k] = totals[k] * (1 / statistics.unit);
  return true;
}

// With `max_features`, that many are tried; if those are all constant, the first that is not too.
Split* RowListFinder::search(Arena& arena, ThreadPool& pool) {
  const Dataset& data = context_->data;
  const std::size_t count = context_->features.size();
  const std::size_t enough =
      context_->options.max_features ? context_->options.max_features : count;
  scratch_.reset();
  scratch_used_ = 0;
  order_.begin_node(*node_);
  if (!data.values.is_dense()) {
    place_of_row_.resize(data.rows.size());
    for (Row place = 0; place < rows().size(); ++place) place_of_row_[rows()[place]] = place;
  }
  bool found = enough >= count;
  for (std::uint32_t rank = 0; rank < count && !(found && rank >= enough); ++rank) {
    const std::size_t feature = order_.feature(rank);
    bool differ;
    if (data.values.is_dense()) {
      if (data.features[feature].constant) continue;
      differ = add_dense(feature, rank);
    } else {
      const std::size_t entries = data.read_entries(feature, rows(), place_of_row_.data(),
                                                    room(places_, rows().size() + 16),
                                                    room(cell_of_row_, rows().size() + 1));
      if (entries == 0 && !data.usual_is_mixed) continue;
      differ = add_sparse(feature, rank, entries);
    }
    found = found || differ || values_differ(feature);
    // Two rows are parted perfectly by the first feature that parts them at all.
    if (differ && node_->size == 2 && !context_->has_many_levels) break;
    if (node_->size > 4096 || data.features[feature].codes > 1024) pool.check();
    if (scratch_used_ < most_waiting_sums) continue;
    scanner_.flush();
    scratch_.reset();
    scratch_used_ = 0;
  }
  scanner_.open_all(*this, pool, 0);
  return scanner_.result(*this, arena);
}

// Within the one bin that all rows are in.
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

Cells RowListFinder::empty_cells(std::size_t count) {
  const bool by_class = context_->statistics.by_class();
  const std::size_t stride = context_->stride();
  const std::size_t size =
      count * (by_class ? node_->measure.channels + context_->counted() : stride);
  sums_ = scratch_.take_aligned<std::int64_t>(size);
  std::fill_n(sums_, size, 0);
  scratch_used_ += size;
  return {sums_, identity_.data(), by_class ? count : 1, stride, count};
}

// Makes a cell of each code that occurs. One that holds a single row has nothing to open.
Cells RowListFinder::number_cells(const Feature& feature, std::span<const Code> codes,
                                  bool with_usual) {
  std::uint64_t *seen = seen_.data(), *again = seen_again_.data();
  for (const Code code : codes) {
    const std::uint64_t bit = std::uint64_t{1} << code % 64;
    again[code / 64] |= seen[code / 64] & bit;
    seen[code / 64] |= bit;
  }
  if (with_usual) set_bit(seen, feature.usual), set_bit(again, feature.usual);
  seen[0] |= 1;
  const std::size_t most = std::min<std::size_t>(codes.size() + 2, feature.codes);
  Code* present = scratch_.take<Code>(most);
  const std::uint8_t* mixed = &context_->data.mixed[feature.slot];
  std::uint8_t* cell_mixed = scratch_.take<std::uint8_t>(most);
  Code* cell_of_code = cell_of_code_.data();
  std::size_t count = 0;
  for (std::size_t word = 0; word < words_for(feature.codes); ++word) {
    const std::uint64_t repeated = std::exchange(again[word], 0);
    for (std::uint64_t bits = std::exchange(seen[word], 0); bits != 0; bits &= bits - 1, ++count) {
      const int bit = std::countr_zero(bits);
      const Code code = present[count] = static_cast<Code>(64 * word + bit);
      cell_of_code[code] = static_cast<Code>(count);
      cell_mixed[count] = mixed[code] & repeated >> bit;
    }
  }
  Cells cells = empty_cells(count);
  cells.codes = present;
  if (feature.has_mixed) cells.mixed = cell_mixed;
  return cells;
}

// The same for a few rows, without a branch: a row's cell is how many rows have no greater code.
// Equal codes leave empty cells, which lose every tie by having the highest code.
Cells RowListFinder::rank_cells(const Feature& feature, std::span<const Code> codes) {
  std::int16_t own[few_rows], above[few_rows] = {}, equal[few_rows] = {};
  for (std::size_t i = 0; i < few_rows; ++i)
    own[i] = static_cast<std::int16_t>(codes.data()[i] ^ 0x8000);
  for (const Code code : codes) {
    const auto other = static_cast<std::int16_t>(code ^ 0x8000);
    KEEP_LOOP
    for (std::size_t i = 0; i < few_rows; ++i) {
      above[i] += other > own[i];
      equal[i] += other == own[i];
    }
  }
  Code *present = scratch_.take<Code>(few_rows + 1), *numbers = room(cell_of_row_, few_rows);
  std::uint8_t* cell_mixed = scratch_.take<std::uint8_t>(few_rows + 1);
  std::fill_n(present, few_rows + 1, 0xFFFF);
  std::fill_n(cell_mixed, few_rows + 1, 0);
  present[0] = 0;
  const std::uint8_t* mixed = &context_->data.mixed[feature.slot];
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Code cell = numbers[i] = static_cast<Code>(codes[i] == 0 ? 0 : codes.size() - above[i]);
    present[cell] = codes[i];
    cell_mixed[cell] = mixed[codes[i]] & (equal[i] > 1);
  }
  Cells cells = empty_cells(codes.size() + 1);
  cells.codes = present;
  if (feature.has_mixed) cells.mixed = cell_mixed;
  return cells;
}

bool RowListFinder::add_dense(std::size_t number, std::size_t rank) {
  const Dataset& data = context_->data;
  const Feature& feature = data.features[number];
  const std::size_t size = node_->rows.size;
  const Code* cell_of_row = codes(*node_, number);
  Code differ = 0;
  for (std::size_t i = 0; i < size; ++i) differ |= cell_of_row[i] ^ cell_of_row[0];
  if (!differ && !data.mixed[feature.slot + cell_of_row[0]]) return false;

  Cells cells;
  if (size >= feature.codes) {
    cells = empty_cells(feature.codes);
    if (feature.has_mixed) cells.mixed = &data.mixed[feature.slot];
  } else if (size <= few_rows) {
    cells = rank_cells(feature, {cell_of_row, size});
    cell_of_row = cell_of_row_.data();
  } else {
    cells = number_cells(feature, {cell_of_row, size}, false);
    Code* numbers = room(cell_of_row_, size);
    for (std::size_t i = 0; i < size; ++i) numbers[i] = cell_of_code_[cell_of_row[i]];
    cell_of_row = numbers;
  }
  std::int64_t* sums = sums_;
  const std::int64_t* amounts = amounts_.data();
  if (context_->statistics.by_class()) {
    const std::uint32_t* channels = channels_.data();
    const std::size_t count = cells.count;
    for (std::size_t i = 0; i < size; ++i) sums[channels[i] * count + cell_of_row[i]] += amounts[i];
    if (context_->counted()) {
      sums += node_->measure.channels * count;
      for (std::size_t i = 0; i < size; ++i) ++sums[cell_of_row[i]];
    }
  } else {
    kernels<HistogramKernels>().add_column(cell_of_row, amounts, size, context_->stride(), sums);
  }
  scanner_.add(number, rank, cells);
  return differ != 0;
}

// Takes the entries that have just been read. The usual code's cell starts with the whole node, and
// each entry moves a row out of it.
bool RowListFinder::add_sparse(std::size_t number, std::size_t rank, std::size_t entries) {
  const Dataset& data = context_->data;
  const Feature& feature = data.features[number];
  const NodeSums& measure = node_->measure;
  const std::size_t size = node_->rows.size, stride = context_->stride();
  const Row* places = places_.data();
  const Code* codes = cell_of_row_.data();
  if (entries == 0 && !data.mixed[feature.slot + feature.usual]) return false;

  const Cells cells = number_cells(feature, {codes, entries}, true);
  const auto sum = [&](std::size_t k, Code code) -> std::int64_t& {
    return sums_[k * cells.channel_step + cell_of_code_[code] * cells.cell_step];
  };
  const std::size_t channels = measure.channels + context_->counted();
  for (std::size_t k = 0; k < channels; ++k) sum(k, feature.usual) = measure.totals[k];
  for (std::size_t entry = 0; entry < entries; ++entry) {
    const auto move = [&](std::size_t k, std::int64_t amount) {
      sum(k, codes[entry]) += amount;
      sum(k, feature.usual) -= amount;
    };
    const std::int64_t* amounts = &amounts_[places[entry] * stride];
    if (context_->statistics.by_class()) {
      move(channels_[places[entry]], amounts[0]);
      if (context_->counted()) move(measure.channels, 1);
    } else {
      for (std::size_t k = 0; k < channels; ++k) move(k, amounts[k]);
    }
  }
  scanner_.add(number, rank, cells);
  return entries > 0 &&
         (entries < size || std::count(codes, codes + size, codes[0]) < std::ssize(rows()));
}

std::span<const Row> RowListFinder::sorted(std::size_t feature, Code code, RowSorter& sorter,
                                           Arena& arena) const {
  const std::span<const Row> own = rows();
  Row* places = room(places_, own.size() + 16);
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

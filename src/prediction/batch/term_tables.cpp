#include "prediction/batch/term_tables.hpp"

#include <array>

#include "kernels/prediction/prefetcher.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// A leaf's number, and a table's index, have 16 bits.
constexpr std::size_t most_entries = 1 << 16;
// The tables may have this many entries per node, and this many besides.
constexpr std::size_t entries_per_node = 16, spare_entries = 1 << 21;
// Terms whose leaves are looked up, and then added, while they are in the first cache.
constexpr std::size_t terms_at_once = 8;
// Rows read most cache lines of a term's votes if there are at most this many leaves to a row.
constexpr std::size_t most_prefetched_per_row = 4;
// Terms between two looks for Ctrl-C.
constexpr std::size_t terms_per_check = 64 * terms_at_once;

// Up to two distinct values.
struct AtMostTwo {
  // Returns false if the value would be a third.
  bool add(std::uint32_t value) {
    if ((count > 0 && values[0] == value) || (count > 1 && values[1] == value)) return true;
    if (count == 2) return false;
    values[count++] = value;
    return true;
  }

  std::array<std::uint32_t, 2> values{};
  std::size_t count = 0;
};

// The ranks of one feature that can reach a node.
struct Reach {
  std::uint32_t begin, end;  // of numbers
  bool has_missing;
};

// A term's table. The ranks of its first feature run along a line, and the second picks the line.
class Grid {
 public:
  Grid(const Forest& forest, const RankBytes& rank_bytes, const AtMostTwo& byte_columns)
      : forest_(forest), rank_bytes_(rank_bytes), byte_columns_(byte_columns) {
    for (std::size_t axis = 0; axis < byte_columns.count; ++axis) {
      missing_[axis] = rank_bytes.missing_rank(byte_columns.values[axis]);
    }
  }

  std::size_t size() const { return line() * (missing_[1] + 1); }

  void append_digits(std::vector<Digit>& digits) const {
    for (std::size_t axis = 0; axis < byte_columns_.count; ++axis) {
      std::uint32_t byte_column = byte_columns_.values[axis];
      const std::size_t weight = axis == 0 ? 1 : line();
      if (rank_bytes_.is_wide(byte_column)) {
        digits.push_back({byte_column, static_cast<std::uint16_t>(weight * low_digits)});
        ++byte_column;
      }
      digits.push_back({byte_column, static_cast<std::uint16_t>(weight)});
    }
  }

  void fill(std::uint32_t root, std::uint16_t* table) const {
    fill(root, {Reach{0, missing_[0], true}, Reach{0, missing_[1], true}}, table);
  }

 private:
  std::size_t line() const { return missing_[0] + 1; }

  void fill(std::uint32_t node, std::array<Reach, 2> reach, std::uint16_t* table) const {
    if (!rank_bytes_.matters(node)) {
      const auto leaf = static_cast<std::uint16_t>(forest_.leftmost_leaf(node));
      const auto fill_line = [&](std::size_t rank) {
        std::uint16_t* entries = table + rank * line();
        for (std::uint32_t at = reach[0].begin; at < reach[0].end; ++at) entries[at] = leaf;
        if (reach[0].has_missing) entries[missing_[0]] = leaf;
      };
      for (std::uint32_t rank = reach[1].begin; rank < reach[1].end; ++rank) fill_line(rank);
      if (reach[1].has_missing) fill_line(missing_[1]);
      return;
    }
    const auto [byte_column, operand] = rank_bytes_.test(node);
    Reach& narrowed = reach[byte_column != byte_columns_.values[0]];
    const auto [begin, end, has_missing] = narrowed;
    const bool missing_left = forest_.detail[node] == Forest::missing_goes_left;
    narrowed = {begin, std::min(end, operand + 1), has_missing && missing_left};
    fill(forest_.nodes[node].child, reach, table);
    narrowed = {std::max(begin, operand + 1), end, has_missing && !missing_left};
    fill(forest_.nodes[node].child + 1, reach, table);
  }

  const Forest& forest_;
  const RankBytes& rank_bytes_;
  AtMostTwo byte_columns_;
  // The ranks of NaN. An axis without a feature has the one rank 0, which counts as that of NaN.
  std::array<std::uint32_t, 2> missing_{};
};

}  // namespace

std::optional<std::vector<bool>> TermTables::find_pairs(const Forest& forest) {
  if (!forest.category_splits.empty() || forest.most_leaves > most_entries) return std::nullopt;
  std::vector<bool> is_pair;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    AtMostTwo positions;
    for (auto node = forest.trees[tree].root; node < forest.end_of(tree); ++node) {
      if (forest.is_leaf(node)) continue;
      const bool fits = positions.add(forest.position_of(node));
      if (!fits) return std::nullopt;
    }
    is_pair.push_back(positions.count == 2);
  }
  return is_pair;
}

std::optional<TermTables> TermTables::compile(const Forest& forest, const RankBytes& rank_bytes,
                                              const LeafValues& values) {
  TermTables tables(forest, rank_bytes, values);
  std::vector<Grid> grids;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    AtMostTwo byte_columns;
    for (auto node = forest.trees[tree].root; node < forest.end_of(tree); ++node) {
      if (!rank_bytes.matters(node)) continue;
      const bool fits = byte_columns.add(rank_bytes.test(node).byte_column);
      if (!fits) return std::nullopt;
    }
    const Grid& grid = grids.emplace_back(forest, rank_bytes, byte_columns);
    if (grid.size() > most_entries) return std::nullopt;
    grid.append_digits(tables.digits_);
    tables.first_digit_.push_back(tables.digits_.size());
    tables.first_entry_.push_back(tables.first_entry_.back() + grid.size());
  }
  const std::size_t entries = tables.first_entry_.back();
  if (entries > entries_per_node * forest.nodes.size() + spare_entries) return std::nullopt;
  tables.leaves_.resize(entries);
  for (std::size_t tree = 0; tree < grids.size(); ++tree) {
    grids[tree].fill(forest.trees[tree].root, &tables.leaves_[tables.first_entry_[tree]]);
  }
  return tables;
}

std::size_t TermTables::space() const { return byte_column_count_ * batch_rows; }

void TermTables::add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
                     int thread) const {
  const auto look_up = kernels<BatchKernels>().look_up;
  const auto add_leaves = kernels<LeafKernels<std::uint16_t>>().add;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(space);
  alignas(cache_line_bytes) std::uint16_t reached[terms_at_once * batch_rows];
  const std::size_t total = first_entry_.size() - 1;
  for (std::size_t first = 0; first < total; first += terms_at_once) {
    const std::size_t count = std::min(terms_at_once, total - first);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t* digit = &first_digit_[first + index];
      const std::uint32_t* leaf = first_leaf_ + first + index;
      if (votes_.width == 1 && leaf[1] - leaf[0] <= most_prefetched_per_row * rows)
        prefetch_all(votes_.values + leaf[0], leaf[1] - leaf[0]);
      look_up(bytes, units_of(rows), digits_.data() + digit[0], digit[1] - digit[0],
              &leaves_[first_entry_[first + index]], reached + index * batch_rows);
    }
    add_leaves(votes_, {reached, batch_rows, first_leaf_ + first, count, rows}, scores);
    if (first > 0 && first % terms_per_check == 0) pool.check(thread);
  }
}

}  // namespace adaboost

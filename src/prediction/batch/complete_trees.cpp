#include "prediction/batch/complete_trees.hpp"

#include <bit>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Padding may multiply the leaves by this much before BitSlicedTrees is the faster.
constexpr std::size_t most_growth = 3;
// Trees whose paths are found, and then looked up, while they are in the first cache.
constexpr std::size_t trees_at_once = 8;
// Trees between two looks for Ctrl-C.
constexpr std::size_t trees_per_check = 64 * trees_at_once;

}  // namespace

bool CompleteTrees::suits(const Forest& forest, const WireTests& tests, const LeafValues& values) {
  if (forest.most_depth > most_complete_depth || tests.size() > most_short_wires ||
      !values.is_dense()) {
    return false;
  }
  std::size_t padded = 0;
  for (const Forest::Tree& tree : forest.trees) padded += std::size_t{1} << tree.depth;
  return padded <= most_growth * forest.first_leaf.back();
}

CompleteTrees::CompleteTrees(const Forest& forest, const RankBytes& rank_bytes,
                             const WireTests& tests, const LeafValues& values)
    : wire_tests_(tests),
      width_(values.table().width),
      by_offsets_(tests.size() * wire_words <= most_short_wires) {
  for (const Forest::Tree& tree : forest.trees) {
    first_entry_.push_back(first_entry_.back() + (1 << tree.depth));
  }
  const std::uint32_t scale = by_offsets_ ? wire_words : 1;
  const auto shorten = [&](WireTest test) {
    return ShortTest{static_cast<std::uint16_t>(test.low_is_above * scale),
                     static_cast<std::uint16_t>(test.high_is_at_least * scale)};
  };
  tests_.assign(first_entry_.back(), shorten(tests.never()));
  votes_.assign(first_entry_.back() * width_ + table_padding, 0.0);
  const double* votes = values.table().values;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const std::size_t first = first_entry_[tree];
    // `at` numbers the nodes of the complete tree level by level, from 1.
    const auto place = [&](auto& self, std::uint32_t node, std::size_t at) -> void {
      if (rank_bytes.matters(node)) {
        tests_[first + at] = shorten(tests.goes_right(node));
        for (const int side : {0, 1}) self(self, forest.nodes[node].child + side, 2 * at + side);
        return;
      }
      const std::size_t path = leftmost_path(at, forest.trees[tree].depth);
      const std::size_t leaf = forest.first_leaf[tree] + forest.leftmost_leaf(node);
      std::copy_n(votes + leaf * width_, width_, &votes_[(first + path) * width_]);
    };
    place(place, forest.trees[tree].root, 1);
    const auto is_padding = [never = shorten(tests.never())](ShortTest test) {
      return test.low_is_above == never.low_is_above &&
             test.high_is_at_least == never.high_is_at_least;
    };
    constexpr std::size_t run = 1 << skipped_bits;
    for (std::size_t at = first + run; at < first_entry_[tree + 1]; at += run) {
      if (std::all_of(&tests_[at], &tests_[at] + run, is_padding)) tests_[at] = {};
    }
  }
}

std::size_t CompleteTrees::space() const {
  return (wire_tests_.size() + 8 * trees_at_once) * sizeof(Wire);
}

void CompleteTrees::add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
                        int thread) const {
  const WireKernels& kernel = kernels<WireKernels>();
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  const auto find_paths = by_offsets_ ? kernel.paths_by_offsets : kernel.paths;
  Wire* wires = reinterpret_cast<Wire*>(space);
  Wire* columns = wires + wire_tests_.size();
  wire_tests_.fill(wires);
  const std::size_t total = first_entry_.size() - 1;
  for (std::size_t first = 0; first < total; first += trees_at_once) {
    const std::size_t count = std::min(trees_at_once, total - first);
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t* entry = &first_entry_[first + index];
      find_paths(&tests_[entry[0]], std::countr_zero(entry[1] - entry[0]), wires,
                 columns + 8 * index);
    }
    kernel.transpose(columns, count);
    const auto* paths = reinterpret_cast<const std::uint8_t*>(columns);
    add_leaves({width_, votes_.data(), nullptr, nullptr},
               {paths, batch_rows, &first_entry_[first], count, rows}, scores);
    if (first > 0 && first % trees_per_check == 0) pool.check(thread);
  }
}

}  // namespace adaboost

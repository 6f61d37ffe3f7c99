#include "model/sweeper.hpp"

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Their leaves are found, and then added up, while they are in the first cache.
constexpr std::size_t trees_at_once = 24;
constexpr std::size_t tile_bytes = 16 << 10;

}  // namespace

bool Sweeper::suits(const Forest& forest) {
  if (forest.trees.empty() || forest.most_leaves > 256) return false;
  // A plane of categories has a byte per code, however few codes its splits list.
  std::size_t listed = 0, codes = 0;
  for (const CategorySplit& split : forest.category_splits) {
    listed += split.listed.size();
    codes = std::max<std::size_t>(codes, split.listed.empty() ? 0 : split.listed.back());
  }
  if (codes * forest.category_splits.size() / 8 > 16 * listed + (4 << 20)) return false;
  const auto splits = static_cast<double>(forest.nodes.size() / 2);
  return splits * kernels<SweepKernels>().split_cost < forest.steps_per_row;
}

Sweeper::Sweeper(const Forest& forest, const LeafValues& values, bool any_order)
    : forest_(forest), values_(values), planes_([&] {
        const std::vector<std::uint32_t> nodes = list_splits();
        return Planes(forest, nodes, splits_);
      }()) {
  // A merged table holds every output, where a leaf may hold just one.
  const std::size_t vectors = (values.table().width + 7) / 8;
  if (any_order && planes_.size() > 0 &&
      (values.is_dense() || planes_.size() * vectors < 2 * splits_.size())) {
    merge_stumps();
  }
}

// Leaves out the splits below which all leaves vote alike: a third of them in discrete boosting.
std::vector<std::uint32_t> Sweeper::list_splits() {
  std::vector<std::uint32_t> nodes;
  for (std::size_t tree = 0; tree < forest_.trees.size(); ++tree) {
    const std::size_t first = forest_.first_leaf[tree];
    // Returns the subtree's leftmost leaf. There are at most 256 leaves, which bounds the depth.
    const auto visit = [&](auto& self, std::uint32_t node) -> std::uint8_t {
      if (forest_.is_leaf(node)) return static_cast<std::uint8_t>(forest_.detail[node]);
      const std::size_t place = nodes.size();
      nodes.push_back(node);
      splits_.emplace_back();
      const std::uint8_t left = self(self, forest_.nodes[node].child);
      const std::uint8_t right = self(self, forest_.nodes[node].child + 1);
      splits_[place].left = left;
      splits_[place].right = right;
      if (nodes.size() == place + 1 && values_.same(first + left, first + right)) {
        nodes.pop_back();
        splits_.pop_back();
      }
      return left;
    };
    visit(visit, forest_.trees[tree].root);
    first_split_.push_back(static_cast<std::uint32_t>(splits_.size()));
  }
  return nodes;
}

void Sweeper::merge_stumps() {
  const std::size_t width = values_.table().width;
  first_entry_.assign(1, 0);
  for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
    first_entry_.push_back(first_entry_.back() + planes_.byte_limit(plane));
  }
  merged_.assign(first_entry_.back() * width + table_padding, 0.0);
  const auto entry = [&](std::size_t plane, std::size_t byte) {
    return &merged_[(first_entry_[plane] + byte) * width];
  };
  const auto add = [&](const double* from, double* to) {
    for (std::size_t output = 0; output < width; ++output) to[output] += from[output];
  };

  // First the sum of the left leaves, and what going right changes, at the byte where it begins to.
  std::vector<double> all_left(width);
  for (std::size_t tree = 0; tree < forest_.trees.size(); ++tree) {
    const std::size_t left = forest_.first_leaf[tree];
    values_.add(left, 1, all_left.data());
    if (first_split_[tree] == first_split_[tree + 1]) continue;
    const SweepSplit& split = splits_[first_split_[tree]];
    const auto go_right = [&](std::size_t byte) {
      values_.add(left, -1, entry(split.plane, byte));
      values_.add(left + 1, 1, entry(split.plane, byte));
    };
    const bool numeric = planes_.is_numeric(split.plane);
    go_right(numeric ? split.threshold + 1 : split.mask);
    if (numeric && split.bias == 0) go_right(planes_.byte_limit(split.plane) - 1);
  }
  for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
    const std::uint32_t limit = planes_.byte_limit(plane);
    for (std::uint32_t byte = 1; byte < limit; ++byte) {
      const std::uint32_t higher_bits = byte & (byte - 1);
      if (planes_.is_numeric(plane)) {
        if (byte + 1 < limit) add(entry(plane, byte - 1), entry(plane, byte));
      } else if (higher_bits != 0) {
        add(entry(plane, higher_bits), entry(plane, byte));
        add(entry(plane, byte - higher_bits), entry(plane, byte));
      }
    }
  }
  for (std::uint32_t byte = 0; byte < planes_.byte_limit(0); ++byte) {
    add(all_left.data(), entry(0, byte));
  }
}

template <class T>
Sweeper::Worker<T>::Worker(const Sweeper& sweeper, const Source& source)
    : sweeper_(sweeper),
      tile_rows_(std::min(round_up(tile_bytes / (source.slots.size() * sizeof(T)) + 1, sweep_unit),
                          sweep_rows)),
      reader_(source, tile_rows_),
      planes_(sweeper.planes_.size() * sweep_rows + 1, 0),
      leaves_(sweeper.merged_.empty() ? trees_at_once * sweep_rows : 0) {}

template <class T>
void Sweeper::Worker<T>::add(std::size_t begin, std::size_t rows, double* scores, Team& team,
                             int lane) {
  const Sweeper& plan = sweeper_;
  const auto units = [](std::size_t count) { return (count + sweep_unit - 1) / sweep_unit; };
  bool general = plan.planes_.has_categories();
  for (std::size_t row = 0; row < rows; row += tile_rows_) {
    const std::size_t count = std::min(tile_rows_, rows - row);
    plan.planes_.fill(reader_.read(begin + row, count), units(count), planes_.data() + row);
    general |= reader_.has_missing();
  }
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  const LeafTable table = plan.values_.table();
  if (!plan.merged_.empty()) {
    add_leaves({table.width, plan.merged_.data(), nullptr, nullptr},
               {planes_.data(), sweep_rows, plan.first_entry_.data(), plan.planes_.size(), rows},
               scores);
    return;
  }
  const auto sweep = general ? kernels<SweepKernels>().general : kernels<SweepKernels>().plain;
  for (std::size_t tree = 0; tree < plan.forest_.trees.size(); tree += trees_at_once) {
    const std::size_t trees = std::min(trees_at_once, plan.forest_.trees.size() - tree);
    sweep(planes_.data(), units(rows), plan.splits_.data(), &plan.first_split_[tree], trees,
          leaves_.data());
    add_leaves(table, {leaves_.data(), sweep_rows, &plan.forest_.first_leaf[tree], trees, rows},
               scores);
    if (tree > 0 && tree % (16 * trees_at_once) == 0) team.check(lane);
  }
}

template class Sweeper::Worker<float>;
template class Sweeper::Worker<double>;

}  // namespace adaboost

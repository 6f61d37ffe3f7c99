#include "model/check.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "data/indices.hpp"

namespace adaboost {

namespace {

// Far more than any fit has, and small enough that twice as many still fit an index.
constexpr std::int32_t most_outputs = 1 << 24;
// Nodes are numbered in 32 signed bits.
constexpr std::size_t most_nodes = 0x7FFFFFFF;

[[noreturn]] void refuse(const char* fault) {
  throw std::invalid_argument(std::string("The model is not sound: ") + fault + ".");
}

inline void require(bool condition, const char* fault) {
  if (!condition) refuse(fault);
}

bool all_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

bool has_nan(const std::vector<double>& values) {
  return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

// Whether `start` divides `entries` entries into `owners` consecutive lists.
bool partitions(const std::vector<std::int64_t>& start, std::size_t owners, std::size_t entries) {
  return start.size() == owners + 1 && start.front() == 0 &&
         start.back() == static_cast<std::int64_t>(entries) && std::ranges::is_sorted(start);
}

// Whether a node's list increases, from 0 or more to less than `limit`.
bool increases(const std::vector<std::int64_t>& start, const std::vector<std::int32_t>& index,
               std::size_t node, std::int32_t limit) {
  std::int32_t previous = -1;
  for (std::int64_t entry = start[node]; entry < start[node + 1]; ++entry) {
    if (index[entry] <= previous) return false;
    previous = index[entry];
  }
  return previous < limit;
}

bool has_shape(const Ragged& ragged, std::size_t nodes) {
  return ragged.index.size() == ragged.value.size() &&
         partitions(ragged.start, nodes, ragged.index.size());
}

void check_node(const Model& model, std::size_t node) {
  const Trees& trees = model.trees;
  const std::int32_t feature = trees.feature[node];
  require(feature >= -1 && feature < std::ssize(model.levels), "a split's feature is out of range");
  const bool leaf = feature < 0;
  require(trees.missing_left[node] <= 1, "a direction for missing values is not 0 or 1");
  require(trees.rows[node] >= 0, "a row count is negative");
  require(increases(trees.category_start, trees.categories, node, leaf ? 0 : model.levels[feature]),
          "a split's categories are out of range or out of order");
  require(increases(trees.votes.start, trees.votes.index, node, leaf ? model.outputs : 0),
          "a node's votes are out of range or out of order");

  require(increases(trees.sums.start, trees.sums.index, node, leaf ? 2 * model.outputs : 0),
          "a node's sums are out of range or out of order");
}

// In preorder, the node after a leaf is the right child of the nearest split that still lacks one.
// `expected_right` is scratch space: a stack of those right children, above the end of the tree.
void check_preorder(const Trees& trees, std::int64_t root, std::int64_t size,
                    std::vector<std::int64_t>& expected_right) {
  constexpr const char* fault = "the nodes do not form a tree in preorder";
  expected_right.assign(1, size);
  for (std::int64_t node = 0; node < size; ++node) {
    require(!expected_right.empty(), fault);
    const std::int32_t right = trees.right[root + node];
    if (trees.feature[root + node] >= 0) {
      expected_right.push_back(right);
    } else {
      require(right == -1 && expected_right.back() == node + 1, fault);
      expected_right.pop_back();
    }
  }
  require(expected_right.empty(), fault);
}

void check_trees(const Model& model, std::size_t count) {
  const Trees& trees = model.trees;
  const std::size_t nodes = trees.feature.size();
  require(nodes <= most_nodes, "it has 2^31 nodes or more");
  require(partitions(trees.start, count, nodes),
          "the trees do not match the members and the nodes");
  require(trees.threshold.size() == nodes && trees.right.size() == nodes &&
              trees.missing_left.size() == nodes && trees.rows.size() == nodes &&
              trees.impurity.size() == nodes,
          "the node arrays differ in length");
  require(partitions(trees.category_start, nodes, trees.categories.size()),
          "the lists of categories do not match the nodes");
  require(has_shape(trees.votes, nodes), "the lists of votes do not match the nodes");
  require(has_shape(trees.sums, nodes), "the lists of sums do not match the nodes");
  require(!has_nan(trees.threshold), "a threshold is NaN");
  require(!has_nan(trees.impurity) && !has_nan(trees.sums.value), "an impurity or a sum is NaN");
  require(all_finite(trees.votes.value), "a vote is not finite");
  for (std::size_t node = 0; node < nodes; ++node) check_node(model, node);
  std::vector<std::int64_t> expected_right;
  for (std::size_t tree = 0; tree < count; ++tree) {
    check_preorder(trees, trees.start[tree], trees.start[tree + 1] - trees.start[tree],
                   expected_right);
  }
}

void check_linears(const Model& model, std::size_t count) {
  const Linears& linears = model.linears;
  double inputs = 0;  // in floating point, so that no product below can wrap around
  for (const std::int32_t categories : model.levels) inputs += std::max(categories, 1);
  const auto holds = [&](const std::vector<double>& values, double each) {
    return static_cast<double>(values.size()) == static_cast<double>(count) * each;
  };
  require(holds(linears.coef, model.outputs * inputs) && holds(linears.intercept, model.outputs) &&
              holds(linears.fill, static_cast<double>(model.levels.size())),
          "the perceptrons do not match the members and the features");
  require(all_finite(linears.coef) && all_finite(linears.intercept) && all_finite(linears.fill),
          "a perceptron's coefficient is not finite");
}

}  // namespace

void check_model(const Model& model) {
  require(model.outputs >= 1 && model.outputs <= most_outputs,
          "the number of outputs is out of range");
  require(!model.levels.empty(), "it has no features");
  for (const std::int32_t categories : model.levels) {
    require(categories >= 0 && categories <= most_codes, "a number of categories is out of range");
  }
  require(model.source.size() == model.kind.size() && model.weight.size() == model.kind.size(),
          "the member arrays differ in length");
  for (const std::uint8_t kind : model.kind) require(kind <= python_member, "a kind is unknown");
  for (const std::int32_t source : model.source) require(source >= 0, "a source is negative");
  require(all_finite(model.weight), "a member's weight is not finite");
  require(std::ssize(model.intercept) == model.outputs && all_finite(model.intercept),
          "an output lacks a finite intercept");
  check_trees(model, std::ranges::count(model.kind, tree_member));
  check_linears(model, std::ranges::count(model.kind, linear_member));
}

}  // namespace adaboost

// What the grower knows of each node: its leaf value and its allowed features.
#include <cmath>

#include "check.hpp"
#include "fits.hpp"
#include "learners/tree/sums/leaf_sums.hpp"
#include "learners/tree/tree_learner.hpp"

using namespace adaboost;

namespace {

// A tree on generated targets, or on the gradients of their squared error about 0.
struct Grown {
  Grown(bool of_gradients, bool by_histogram, double feature_share = 1, int threads = 1)
      : pool(threads), data(rows, {Binning::Kind::exact, 32}, by_histogram, threads, pool) {
    options.feature_share = feature_share;
    Statistics statistics = sample.of_weights(weights, &targets, pool);
    if (of_gradients) {
      for (Row row = 0; row < rows.size(); ++row) {
        gradients.insert(gradients.end(), {weights[row], weights[row] * target(row)});
      }
      statistics.type = &gradient_statistic();
      statistics.values = gradients.data();
      statistics.target_unit = statistics.l2 = 1;
      statistics.unit = 0x1p46;
    }
    context.emplace(TreeContext{data.data,
                                data.sorted,
                                options,
                                statistics,
                                Criterion::gini,
                                data.all_features,
                                false,
                                {},
                                true});
    root = &grower.grow(*context, 7, pool);
  }

  double target(Row row) const { return generated.targets[rows.order[row]]; }

  Generated generated{3000, 0};
  TrainingRows rows{generated.problem};
  Buffer<double> weights = rows.weights();
  Targets targets{rows};
  Sample sample{rows};
  std::vector<double> gradients;
  TreeOptions options = [] {
    TreeOptions deep;
    deep.max_depth = 7;
    return deep;
  }();
  ThreadPool pool;
  TreeData data;
  std::optional<TreeContext> context;
  Grower grower;
  const Node* root;
};

// Returns the node's sums of w and w y, from the rows of its leaves.
std::pair<double, double> check_values(const Grown& tree, const Node& node) {
  double weight = 0, sum = 0;
  if (node.left) {
    const auto left = check_values(tree, *node.left), right = check_values(tree, *node.right);
    weight = left.first + right.first;
    sum = left.second + right.second;
  } else {
    node.rows.visit(0, tree.rows.size(), [&](const Row* rows, std::size_t count) {
      for (const Row row : std::span(rows, count)) {
        weight += tree.weights[row];
        sum += tree.weights[row] * tree.target(row);
      }
    });
  }
  const double expected = sum / (weight + tree.context->statistics.l2);
  check(std::abs(leaf_value(*tree.context, node, 0) - expected) < 1e-11, "A node has its value.");
  return {weight, sum};
}

constexpr double two_features = 0.3;

// Returns the number of splits.
std::size_t check_same_allowed_splits(const Node& one, const Node& other) {
  check(one.size == other.size && !one.left == !other.left, "Both trees have one shape.");
  if (!one.left) return 0;
  const std::int32_t feature = one.split->feature;
  check(one.features.size() == 2 && std::ranges::binary_search(one.features, feature),
        "A split uses an allowed feature.");
  check(feature == other.split->feature && one.split->threshold == other.split->threshold,
        "Both finders choose one split.");
  return 1 + check_same_allowed_splits(*one.left, *other.left) +
         check_same_allowed_splits(*one.right, *other.right);
}

}  // namespace

TEST(every_node_has_its_mean_or_its_newton_step) {
  for (const bool of_gradients : {false, true}) {
    for (const bool by_histogram : {false, true}) {
      const Grown tree(of_gradients, by_histogram);
      check(tree.root->left && tree.root->left->by_histogram == by_histogram,
            "The finder is used.");
      check_values(tree, *tree.root);
    }
  }
}

TEST(both_finders_keep_to_the_features_of_each_node) {
  for (const bool of_gradients : {false, true}) {
    const Grown listed(of_gradients, false, two_features);
    for (const int threads : {1, 3}) {
      const Grown tree(of_gradients, true, two_features, threads);
      check(check_same_allowed_splits(*tree.root, *listed.root) > 10, "The tree has many splits.");
    }
  }
}

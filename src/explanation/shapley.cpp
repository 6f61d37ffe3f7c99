#include "explanation/shapley.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "platform/dispatch.hpp"
#include "prediction/blocks.hpp"

namespace adaboost {

namespace {
constexpr std::size_t most_points = 2048;
}

// The roots of the Legendre polynomial, by Newton's method.
Explainer::Quadrature::Quadrature(std::size_t count) {
  const auto n = static_cast<double>(count);
  for (double root = 0; root < n; ++root) {
    // Rounded to float, so that the last bit of a platform's cosine cannot matter.
    double x = static_cast<float>(std::cos(std::numbers::pi * (root + 0.75) / (n + 0.5)));
    double slope = 1;
    for (int turn = 0; turn < 8; ++turn) {
      double value = 1, previous = 0;
      for (double k = 1; k <= n; ++k) {
        previous = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * previous) / k);
      }
      slope = n * (previous - x * value) / ((1 - x) * (1 + x));
      x -= value / slope;
    }
    points.push_back((1 - x) / 2);
    weights.push_back(1 / ((1 - x) * (1 + x) * slope * slope));
  }
}

Explainer::Explainer(const Model& model, const Forest& forest)
    : model_(model), forest_(forest), base_(model.intercept) {
  edges_.reserve(forest.nodes.size());  // which keeps the trees' pointers valid
  std::vector<std::uint32_t> last_use(forest.slots.size());
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) add_tree(tree, last_use);
}

// `last_use` holds, per slot, the depth of the path's last edge on it. It begins and ends as zeros.
void Explainer::add_tree(std::size_t index, std::vector<std::uint32_t>& last_use) {
  const Trees& trees = model_.trees;
  const Ragged& votes = trees.votes;
  const std::int64_t root = trees.start[index];
  const std::size_t first_edge = edges_.size(), first_split = splits_.size();
  struct Visit {
    ShapleyEdge edge;
    std::uint32_t node;  // in the forest
    double reach;        // the share of all training rows
    std::size_t features;
  };
  std::vector<Visit> pending{{{1, 1, 0, 0, 0, 0, 0, 0, 0}, forest_.trees[index].root, 1, 0}};
  std::vector<ShapleyEdge> path;
  const auto climb_to = [&](std::size_t length) {
    for (; path.size() > length; path.pop_back()) last_use[path.back().slot] = path.back().earlier;
  };
  std::size_t most_features = 0;
  for (std::int64_t origin = root; !pending.empty(); ++origin) {
    auto [edge, node, reach, features] = pending.back();
    pending.pop_back();
    edge.first_vote = votes.start[origin];
    edge.votes = static_cast<std::uint32_t>(votes.start[origin + 1] - edge.first_vote);
    climb_to(edge.depth);
    path.push_back(edge);
    last_use[edge.slot] = edge.depth;
    if (edge.depth > 0) edges_.push_back(edge);
    most_features = std::max(most_features, features);
    for (std::int64_t entry = edge.first_vote; entry < votes.start[origin + 1]; ++entry) {
      base_[votes.index[entry]] += model_.weight[index] * votes.value[entry] * reach;
    }
    if (forest_.is_leaf(node)) continue;

    const auto slot = static_cast<std::uint32_t>(forest_.nodes[node].offset / group_rows);
    const std::uint32_t earlier = last_use[slot];
    const auto split = static_cast<std::uint32_t>(splits_.size() - first_split);
    splits_.push_back({node, narrow<float>(forest_.nodes[node].threshold)});
    const double rows[] = {static_cast<double>(trees.rows[origin + 1]),
                           static_cast<double>(trees.rows[root + trees.right[origin]])};
    for (const std::uint32_t side : {1, 0}) {
      const double share = rows[0] + rows[1] > 0 ? rows[side] / (rows[0] + rows[1]) : 0.5;
      pending.push_back(
          {{share, share * path[earlier].passing, edge.depth + 1, earlier, slot, split, side, 0, 0},
           forest_.nodes[node].child + side,
           reach * share,
           features + (earlier == 0)});
    }
  }
  climb_to(0);

  // n points integrate degree 2n - 1, and the degree is one less than the features on a path.
  const std::size_t points = (most_features + 1) / 2, depth = forest_.trees[index].depth;
  if (points > most_points) {
    throw std::invalid_argument("Shapley values need paths of at most 4,096 distinct features.");
  }
  const Quadrature& rule = rules_.try_emplace(points, points).first->second;
  trees_.push_back({edges_.data() + first_edge, edges_.size() - first_edge, depth,
                    model_.weight[index], votes.index.data(), votes.value.data(), base_.size(),
                    rule.points.data(), rule.weights.data(), points});
  most_depth_ = std::max(most_depth_, depth);
  most_scratch_ = std::max(most_scratch_, (depth + 1) * (points + 1));
}

template <class T>
class Explainer::Worker {
 public:
  // `width` is 1 or shapley_rows.
  Worker(const Explainer& plan, const Source& source, std::size_t width)
      : plan_(plan),
        width_(width),
        reader_(source, width),
        goes_right_(plan.forest_.most_leaves * width),
        levels_(plan.most_depth_ + 1),
        scratch_(plan.most_scratch_ * (width + 2)),
        sums_(source.slots.size() * plan.base_.size() * width) {}

  void explain(std::size_t begin, std::size_t rows, double* values, ThreadPool& pool, int thread) {
    const ShapleyKernels& kernel = kernels<ShapleyKernels>();
    const T* tile = reader_.read(begin, rows);
    std::ranges::fill(sums_, 0.0);
    const Split* split = plan_.splits_.data();
    for (const ShapleyTree& tree : plan_.trees_) {
      for (std::size_t index = 0; index < tree.edge_count / 2; ++index) {
        std::uint8_t* goes_right = &goes_right_[index * width_];
        width_ == 1 ? decide<1>(*split++, tile, goes_right)
                    : decide<shapley_rows>(*split++, tile, goes_right);
      }
      (width_ == 1 ? kernel.of_row : kernel.of_block)(tree, goes_right_.data(), levels_.data(),
                                                      scratch_.data(), sums_.data());
      if ((unchecked_ += tree.edge_count) > 1024) {
        unchecked_ = 0;
        pool.check(thread);
      }
    }
    const Slots& slots = plan_.forest_.slots;
    const std::size_t outputs = plan_.base_.size(), length = slots.of_column.size() * outputs;
    for (std::size_t row = 0; row < rows; ++row) {
      double* out = values + (begin + row) * length;
      if (slots.size() < slots.of_column.size()) std::fill_n(out, length, 0.0);
      for (std::size_t slot = 0; slot < slots.size(); ++slot) {
        for (std::size_t k = 0; k < outputs; ++k) {
          out[slots.column[slot] * outputs + k] = sums_[(slot * outputs + k) * width_ + row];
        }
      }
    }
  }

 private:
  template <std::size_t rows>
  void decide(Split split, const T* tile, std::uint8_t* __restrict goes_right) const {
    const Forest& forest = plan_.forest_;
    const std::uint32_t node = split.node;
    constexpr std::size_t run = std::min(rows, group_rows);
    T values[rows];
    for (std::size_t row = 0; row < rows; row += run) {
      std::copy_n(tile + row * forest.slots.size() + forest.nodes[node].offset, run, values + row);
    }
    const std::uint32_t rule = forest.detail[node];
    const T threshold = static_cast<T>(std::is_same_v<T, float> ? split.narrow_threshold
                                                                : forest.nodes[node].threshold);
    if (rule == Forest::missing_goes_left) {
      for (std::size_t row = 0; row < rows; ++row) goes_right[row] = values[row] > threshold;
    } else if (rule == Forest::missing_goes_right) {
      for (std::size_t row = 0; row < rows; ++row) goes_right[row] = !(values[row] <= threshold);
    } else {
      const CategorySplit& subset = forest.category_splits[rule - Forest::by_category];
      for (std::size_t row = 0; row < rows; ++row) goes_right[row] = subset.goes_right(values[row]);
    }
  }

  const Explainer& plan_;
  std::size_t width_, unchecked_ = 0;
  TileReader<T> reader_;
  Buffer<std::uint8_t> goes_right_;
  std::vector<ShapleyLevel> levels_;
  Buffer<double> scratch_, sums_;
};

void Explainer::explain(const Matrix& matrix, double* values, ThreadPool& pool) const {
  const Source source(matrix, forest_.slots);
  // Very deep trees take one row at a time too, to spare the memory.
  const std::size_t width = matrix.rows < 4 || most_scratch_ > 1 << 18 ? 1 : shapley_rows;
  const auto row_cost = static_cast<double>(edges_.size() + matrix.columns * base_.size());
  matrix.visit([&]<class T>(const T*) {
    each_block(
        matrix.rows, width, row_cost, pool, [&] { return Worker<T>(*this, source, width); },
        [&](Worker<T>& worker, std::size_t begin, std::size_t rows, int thread) {
          worker.explain(begin, rows, values, pool, thread);
        });
  });
}

}  // namespace adaboost

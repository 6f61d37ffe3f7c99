#include "kernels/prediction/shapley.hpp"

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// The state of the path from the root to the current node. The header defines z, o and f.
template <std::size_t rows>
struct Path {
  const ShapleyTree& tree;
  ShapleyStep* steps;
  double* scratch;

  // Per row: o of the edge's feature. Per point and row: the product of all f.
  double* passes(std::size_t depth) const {
    return scratch + depth * (tree.point_count + 1) * rows;
  }
  double* products(std::size_t depth) const { return passes(depth) + rows; }
  // Per point, for the edge's feature where o is 1: 1 / f, and then its weight times (1 - z) / f.
  double* inverses(std::size_t depth) const {
    return passes(tree.depth + 1) + depth * 2 * tree.point_count;
  }
  double* factors(std::size_t depth) const { return inverses(depth) + tree.point_count; }

  void start() const {
    for (std::size_t at = 0; at < (tree.point_count + 1) * rows; ++at) scratch[at] = 1;
    for (std::size_t point = 0; point < tree.point_count; ++point) {
      const double t = tree.points[point];
      inverses(0)[point] = 1;
      // Where o is 0, (o - z) / f is the same for every feature. The root's place holds it.
      factors(0)[point] = -tree.point_weights[point] / (1 - t);
    }
  }

  // Extends the path by an edge. If the feature was tested higher up, its new f replaces the old.
  void descend(const ShapleyEdge& edge, const std::uint8_t* __restrict goes_right) const {
    const double* passed = passes(edge.earlier);
    double before[rows], now[rows];
    for (std::size_t row = 0; row < rows; ++row) {
      before[row] = passed[row];
      now[row] = before[row] * static_cast<std::int32_t>(goes_right[row] ^ edge.is_right ^ 1);
    }
    for (std::size_t row = 0; row < rows; ++row) passes(edge.depth)[row] = now[row];
    const double share = edge.share;
    for (std::size_t point = 0; point < tree.point_count; ++point) {
      const double t = tree.points[point], failing = edge.passing * (1 - t);
      const double inverse = 1 / (failing + t), old_inverse = inverses(edge.earlier)[point];
      inverses(edge.depth)[point] = inverse;
      factors(edge.depth)[point] = tree.point_weights[point] * (1 - edge.passing) * inverse;
      // The new f over the old, for a row that still passes and for one that has just failed.
      const double if_passing = (failing + t) * old_inverse, if_failing = failing * old_inverse;
      const double* __restrict above = products(edge.depth - 1) + point * rows;
      double* __restrict here = products(edge.depth) + point * rows;
      for (std::size_t row = 0; row < rows; ++row) {
        const double otherwise = before[row] != 0 ? if_failing : share;
        here[row] = above[row] * (now[row] != 0 ? if_passing : otherwise);
      }
    }
  }

  void integrate(const double* product, const double* factor, double* __restrict sums) const {
    for (std::size_t row = 0; row < rows; ++row) sums[row] = product[row] * factor[0];
    for (std::size_t point = 1; point < tree.point_count; ++point) {
      product += rows;
      for (std::size_t row = 0; row < rows; ++row) sums[row] += product[row] * factor[point];
    }
  }

  // Adds a leaf's share to the value of each feature on its path.
  void credit(const ShapleyEdge& leaf, double* __restrict values) const {
    double if_failed[rows], part[rows];
    integrate(products(leaf.depth), factors(0), if_failed);
    for (std::size_t depth = 1; depth <= leaf.depth; ++depth) {
      if (steps[depth].superseded) continue;
      integrate(products(leaf.depth), factors(depth), part);
      const double* passed = passes(depth);
      for (std::size_t row = 0; row < rows; ++row) {
        const double a = part[row], b = if_failed[row];
        part[row] = passed[row] != 0 ? a : b;
      }
      double* feature = values + steps[depth].edge->position * tree.outputs * rows;
      for (std::int64_t entry = leaf.first_vote; entry < leaf.first_vote + leaf.votes; ++entry) {
        const double vote = tree.weight * tree.vote_values[entry];
        double* sums = feature + tree.vote_outputs[entry] * rows;
        for (std::size_t row = 0; row < rows; ++row) sums[row] += vote * part[row];
      }
    }
  }
};

// With one feature there is nothing to integrate.
template <std::size_t rows>
void explain_stump(const ShapleyTree& tree, const std::uint8_t* goes_right, double* values) {
  double beyond_share[rows];
  for (std::size_t row = 0; row < rows; ++row) {
    beyond_share[row] = static_cast<std::int32_t>(goes_right[row]) - tree.edges[1].share;
  }
  for (const ShapleyEdge* leaf = tree.edges; leaf != tree.edges + 2; ++leaf) {
    const double weight = leaf->is_right ? tree.weight : -tree.weight;
    for (std::int64_t entry = leaf->first_vote; entry < leaf->first_vote + leaf->votes; ++entry) {
      const double vote = weight * tree.vote_values[entry];
      double* sums = values + (leaf->position * tree.outputs + tree.vote_outputs[entry]) * rows;
      for (std::size_t row = 0; row < rows; ++row) sums[row] += vote * beyond_share[row];
    }
  }
}

template <std::size_t rows>
void explain(const ShapleyTree& tree, const std::uint8_t* goes_right, ShapleyStep* steps,
             double* scratch, double* values) {
  if (tree.depth == 1) return explain_stump<rows>(tree, goes_right, values);
  const Path<rows> path{tree, steps, scratch};
  path.start();
  std::size_t depth = 0;
  for (const ShapleyEdge* edge = tree.edges; edge != tree.edges + tree.edge_count; ++edge) {
    for (; depth >= edge->depth; --depth) steps[steps[depth].edge->earlier].superseded = false;
    steps[++depth] = {edge, false};
    steps[edge->earlier].superseded = true;
    path.descend(*edge, goes_right + edge->split * rows);
    if (edge->votes > 0) path.credit(*edge, values);
  }
}

}  // namespace

template <>
const ShapleyKernels& compiled<ShapleyKernels, Isa::ADABOOST_ISA>() {
  static constexpr ShapleyKernels table{explain<shapley_rows>, explain<1>};
  return table;
}

}  // namespace adaboost

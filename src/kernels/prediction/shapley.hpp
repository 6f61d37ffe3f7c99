// Exact Shapley values of one tree, for several rows at once.
//
// Take a leaf with vote v. For each feature j on its path, let z[j] be the share of the training
// rows that pass the path's splits on j, and o[j] be 1 if the row passes them, else 0. The leaf
// adds
//     v (o[i] - z[i]) * integral over t in [0, 1] of the product over j != i of f[j](t)
// to feature i, where f[j](t) = z[j] (1 - t) + o[j] t. That is a polynomial, so Gauss-Legendre
// quadrature integrates it exactly, and the product at each point is carried down the tree.
#pragma once

#include <cstddef>
#include <cstdint>

namespace adaboost {

// Rows of a block. Each takes a SIMD lane, and together they share the divisions of an edge.
constexpr std::size_t shapley_rows = 32;

// A node below the root, in preorder, with the edge that leads to it.
struct ShapleyEdge {
  double share;            // of the parent's training rows
  double passing;          // z of the parent's feature, this edge included
  std::uint32_t depth;     // from 1
  std::uint32_t earlier;   // the depth of the last edge above on the same feature, or 0
  std::uint32_t position;  // of the parent's feature in a tile
  std::uint32_t split;     // the parent, counted in preorder among the tree's splits
  std::uint32_t is_right;  // 0 or 1
  std::uint32_t votes;     // how many entries follow `first_vote`; 0 unless it is a leaf
  std::int64_t first_vote;
};

struct ShapleyTree {
  const ShapleyEdge* edges;
  std::size_t edge_count;
  std::size_t depth;
  double weight;
  const std::int32_t* vote_outputs;
  const double* vote_values;
  std::size_t outputs;
  // The quadrature rule on [0, 1].
  const double* points;
  const double* point_weights;
  std::size_t point_count;
};

// One step of the path from the root to the current node, indexed by depth.
struct ShapleyStep {
  const ShapleyEdge* edge;
  bool superseded;  // by a deeper edge on the same feature
};

struct ShapleyKernels {
  // For blocks of a fixed number of rows: `goes_right` is splits x rows, and `values`, which it
  // adds to, is positions x outputs x rows. `steps` holds depth + 1 entries, and `scratch` as many
  // times (points + 1) * (rows + 2) numbers.
  using Explain = void(const ShapleyTree& tree, const std::uint8_t* goes_right, ShapleyStep* steps,
                       double* scratch, double* values);
  Explain* of_block;
  Explain* of_row;
};

}  // namespace adaboost

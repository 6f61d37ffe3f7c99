// Exact Shapley values of a sum of trees. A feature that is left out sends a row down both sides of
// its splits, in proportion to the training rows. kernels/prediction/shapley.hpp has the method.
#pragma once

#include <map>
#include <vector>

#include "explanation/quadrature.hpp"
#include "kernels/prediction/shapley.hpp"
#include "prediction/forest.hpp"

namespace adaboost {

// The model must be of trees alone, and the forest must hold all of them. Both must outlive this.
class Explainer {
 public:
  Explainer(const ModelView& model, const Forest& forest);

  // `values` is rows x features x outputs.
  void explain(const Matrix& matrix, double* values, ThreadPool& pool) const;
  // Per output: the mean score of the training rows.
  const std::vector<double>& base() const { return base_; }

 private:
  template <class T>
  class PerThread;

  void add_tree(std::size_t index, std::vector<std::uint32_t>& last_use);

  const ModelView& model_;
  const Forest& forest_;
  std::vector<double> base_;
  std::vector<ShapleyTree> trees_;
  // Both in preorder, tree after tree.
  Buffer<ShapleyEdge> edges_;
  struct Split {
    std::uint32_t node;
    float narrow_threshold;
  };
  std::vector<Split> splits_;
  std::map<std::size_t, Quadrature> quadratures_;  // by their number of points
  std::size_t most_depth_ = 0, most_scratch_ = 0;
};

}  // namespace adaboost

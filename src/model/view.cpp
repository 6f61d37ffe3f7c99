#include "model/view.hpp"

namespace adaboost {

namespace {

RaggedView view_of(const Ragged& ragged) { return {ragged.start, ragged.index, ragged.value}; }

TreesView view_of(const Trees& trees) {
  return {trees.start,        trees.feature,       trees.threshold,     trees.right,
          trees.missing_left, trees.rows,          trees.impurity,      trees.category_start,
          trees.categories,   view_of(trees.sums), view_of(trees.votes)};
}

}  // namespace

ModelView::ModelView(const Model& model)
    : levels(model.levels),
      outputs(model.outputs),
      kind(model.kind),
      source(model.source),
      weight(model.weight),
      trees(view_of(model.trees)),
      linears{model.linears.coef, model.linears.intercept, model.linears.fill},
      intercept(model.intercept) {}

}  // namespace adaboost

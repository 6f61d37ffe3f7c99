// A model's arrays, wherever they are kept. Its fields are those of model.hpp. A large forest is
// checked and scored in the caller's memory, since a copy would take longer than either.
#pragma once

#include <span>

#include "model/model.hpp"

namespace adaboost {

struct RaggedView {
  std::span<const std::int64_t> start;
  std::span<const std::int32_t> index;
  std::span<const double> value;
};

struct TreesView {
  std::span<const std::int64_t> start;
  std::span<const std::int32_t> feature;
  std::span<const double> threshold;
  std::span<const std::int32_t> right;
  std::span<const std::uint8_t> missing_left;
  std::span<const std::int64_t> rows;
  std::span<const double> impurity;
  std::span<const std::int64_t> category_start;
  std::span<const std::int32_t> categories;
  RaggedView sums, votes;
};

struct LinearsView {
  std::span<const double> coef, intercept, fill;
};

struct ModelView {
  ModelView() = default;
  // As a vector becomes a span. The view is valid until the model changes.
  ModelView(const Model& model);

  std::span<const std::int32_t> levels;
  std::int32_t outputs = 1;
  std::span<const std::uint8_t> kind;
  std::span<const std::int32_t> source;
  std::span<const double> weight;
  TreesView trees;
  LinearsView linears;
  std::span<const double> intercept;
};

}  // namespace adaboost

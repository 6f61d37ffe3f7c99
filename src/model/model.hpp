// The fitted model as plain arrays. python/adaboost_cpp/_engine/model.py defines what each one
// means.
#pragma once

#include <cstdint>
#include <vector>

namespace adaboost {

// A short list of (index, value) entries per node.
struct Ragged {
  std::vector<std::int64_t> start{0};
  std::vector<std::int32_t> index;
  std::vector<double> value;
};

struct Trees {
  std::vector<std::int64_t> start{0};
  std::vector<std::int32_t> feature;
  std::vector<double> threshold;
  std::vector<std::int32_t> right;
  std::vector<std::uint8_t> missing_left;
  std::vector<std::int64_t> rows;
  std::vector<double> impurity;
  std::vector<std::int64_t> category_start{0};
  std::vector<std::int32_t> categories;
  Ragged sums;
  Ragged votes;
};

// Row-major: members x outputs x inputs, members x outputs, and members x features.
struct Linears {
  std::vector<double> coef;
  std::vector<double> intercept;
  std::vector<double> fill;
};

enum Kind : std::uint8_t { tree_member, linear_member, python_member };

struct Model {
  std::vector<std::int32_t> levels;
  std::int32_t outputs = 1;
  std::vector<std::uint8_t> kind;
  std::vector<std::int32_t> source;
  std::vector<double> weight;
  Trees trees;
  Linears linears;
  std::vector<double> intercept;  // per output
};

}  // namespace adaboost

#include "learners/members.hpp"

#include <algorithm>

namespace adaboost {

namespace {

// Entries of one array. The estimate comes from a single tree, so it is not trusted without limit.
constexpr double most_reserved = 0x1p27;

template <class T>
void copy_range(const std::vector<T>& from, std::size_t begin, std::size_t end,
                std::vector<T>& to) {
  to.insert(to.end(), from.begin() + begin, from.begin() + end);
}

// Appends the ends of the lists begin:end, as they will be after the lists of `to`.
void copy_starts(const std::vector<std::int64_t>& from, std::size_t begin, std::size_t end,
                 std::vector<std::int64_t>& to) {
  const std::int64_t shift = to.back() - from[begin];
  copy_range(from, begin + 1, end + 1, to);
  for (std::size_t i = to.size() - (end - begin); i < to.size(); ++i) to[i] += shift;
}

void copy_lists(const Ragged& from, std::size_t begin, std::size_t end, Ragged& to) {
  copy_starts(from.start, begin, end, to.start);
  copy_range(from.index, from.start[begin], from.start[end], to.index);
  copy_range(from.value, from.start[begin], from.start[end], to.value);
}

void copy_tree(const Trees& from, std::size_t tree, Trees& to) {
  const std::size_t begin = from.start[tree], end = from.start[tree + 1];
  copy_starts(from.start, tree, tree + 1, to.start);
  copy_range(from.feature, begin, end, to.feature);
  copy_range(from.threshold, begin, end, to.threshold);
  copy_range(from.right, begin, end, to.right);
  copy_range(from.missing_left, begin, end, to.missing_left);
  copy_range(from.rows, begin, end, to.rows);
  copy_range(from.impurity, begin, end, to.impurity);
  copy_starts(from.category_start, begin, end, to.category_start);
  copy_range(from.categories, from.category_start[begin], from.category_start[end], to.categories);
  copy_lists(from.sums, begin, end, to.sums);
  copy_lists(from.votes, begin, end, to.votes);
}

// Calls action(list, its size when there are no trees).
template <class Action>
void each_list(Trees& trees, Action action) {
  const auto each = [&](std::size_t size, auto&... lists) { (action(lists, size), ...); };
  each(1, trees.start, trees.category_start, trees.sums.start, trees.votes.start);
  each(0, trees.feature, trees.threshold, trees.right, trees.missing_left, trees.rows,
       trees.impurity, trees.categories, trees.sums.index, trees.sums.value, trees.votes.index,
       trees.votes.value);
}

void copy_linear(const Model& from, std::size_t index, Linears& to) {
  const std::size_t members = from.linears.intercept.size() / from.outputs;
  for (const auto field : {&Linears::coef, &Linears::intercept, &Linears::fill}) {
    const std::size_t size = (from.linears.*field).size() / members;
    copy_range(from.linears.*field, index * size, (index + 1) * size, to.*field);
  }
}

}  // namespace

Members::Members(const Problem& problem) {
  model.levels.assign(problem.levels.begin(), problem.levels.end());
  model.outputs = static_cast<std::int32_t>(problem.outputs());
  model.intercept.assign(problem.outputs(), 0);
}

void Members::clear() {
  each_list(model.trees, [](auto& list, std::size_t when_empty) { list.resize(when_empty); });
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(model.linears.coef, model.linears.intercept, model.linears.fill);
  clear(model.kind, model.source, model.weight, python_members);
}

void Members::reserve(double times) {
  each_list(model.trees, [=](auto& list, std::size_t) {
    reserve_bulk(list, static_cast<std::size_t>(std::min(times * list.size(), most_reserved)));
  });
}

void Members::enter(Kind kind, std::size_t source) {
  model.kind.push_back(kind);
  model.source.push_back(static_cast<std::int32_t>(source));
  model.weight.push_back(1);
}

void Members::append(const Members& from, Cursor& at) {
  const auto kind = static_cast<Kind>(from.model.kind[at.member]);
  if (kind == tree_member) copy_tree(from.model.trees, at.tree++, model.trees);
  if (kind == linear_member) copy_linear(from.model, at.linear++, model.linears);
  if (kind == python_member) python_members.push_back(from.python_members[at.python++]);
  enter(kind, from.model.source[at.member]);
  model.weight.back() = from.model.weight[at.member++];
}

void Members::append(const Members& from) {
  for (Cursor at; at.member < from.size();) append(from, at);
}

Members Members::slice(std::size_t begin, std::size_t end) const {
  const auto before = [&](Kind kind) -> std::size_t {
    return std::count(model.kind.begin(), model.kind.begin() + begin, kind);
  };
  Members part;
  part.model.levels = model.levels;
  part.model.outputs = model.outputs;
  part.model.intercept = model.intercept;
  Cursor at{begin, before(tree_member), before(linear_member), before(python_member)};
  while (at.member < end) part.append(*this, at);
  return part;
}

}  // namespace adaboost

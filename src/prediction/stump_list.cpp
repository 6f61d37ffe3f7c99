#include "prediction/stump_list.hpp"

#include <map>
#include <tuple>

namespace adaboost {

namespace {

template <class Step, class GoesRight>
double sum(const std::vector<Step>& steps, GoesRight goes_right) {
  // Separate sums, or each addition would wait for the last.
  double sums[4] = {};
  const Step *step = steps.data(), *end = step + steps.size();
  for (; end - step >= 4; step += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += step[i].votes[goes_right(step[i])];
  }
  for (; step != end; ++step) sums[0] += step->votes[goes_right(*step)];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

StumpList::StumpList(const Forest& forest, const LeafValues& values) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, double>, std::size_t> places;
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const std::uint32_t root = forest.trees[tree].root, left = forest.first_leaf[tree];
    if (forest.is_leaf(root) || values.same(left, left + 1)) {
      values.add(left, 1, &constant_);
      continue;
    }
    const ForestNode& node = forest.nodes[root];
    const std::uint32_t routing = forest.detail[root];
    std::vector<Step>& steps =
        routing == Forest::missing_goes_left ? missing_left_ : missing_right_;
    const auto [place, is_new] =
        places.try_emplace({routing, node.offset, node.threshold}, steps.size());
    if (is_new) steps.push_back({forest.used.column[forest.position_of(root)], node.threshold, {}});
    for (const int side : {0, 1}) values.add(left + side, 1, &steps[place->second].votes[side]);
  }
}

template <class T>
double StumpList::score(const T* row, std::ptrdiff_t column_stride) const {
  const auto value = [=](const Step& step) { return row[step.column * column_stride]; };
  return constant_ +
         sum(missing_left_,
             [=](const Step& step) { return goes_right_of<true>(value(step), step.threshold); }) +
         sum(missing_right_,
             [=](const Step& step) { return goes_right_of<false>(value(step), step.threshold); });
}

template double StumpList::score(const float*, std::ptrdiff_t) const;
template double StumpList::score(const double*, std::ptrdiff_t) const;

}  // namespace adaboost

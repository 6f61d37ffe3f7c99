#include "boosting/running_medians.hpp"

#include <algorithm>
#include <functional>

namespace adaboost {

namespace {
// Exactly half of the weight is enough, however the sums were rounded.
constexpr double half = 0.5 - 1e-13;
}  // namespace

void RunningMedians::add_member(double weight) {
  if (members_ == capacity_) {
    const std::size_t larger = capacity_ + capacity_ / 2 + 8;
    Buffer<Vote> moved(rows_.size() * larger);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Vote *first = votes_.data() + row * capacity_, *middle = first + rows_[row].lower_count;
      std::copy(first, middle, moved.data() + row * larger);
      std::copy_backward(middle, first + capacity_, moved.data() + (row + 1) * larger);
    }
    votes_ = std::move(moved);
    capacity_ = larger;
  }
  ++members_;
  total_ += weight_ = weight;
}

double RunningMedians::add_vote(std::size_t row, double vote) {
  auto& count = rows_[row].lower_count;
  auto& weight = rows_[row].lower_weight;
  Vote* lower = &votes_[row * capacity_];
  const std::reverse_iterator upper(lower + capacity_);
  std::size_t upper_count = members_ - 1 - count;
  const auto push_lower = [&](Vote one) {
    lower[count++] = one;
    std::ranges::push_heap(lower, lower + count, std::less(), &Vote::value);
    weight += one.weight;
  };
  const auto push_upper = [&](Vote one) {
    upper[upper_count++] = one;
    std::ranges::push_heap(upper, upper + upper_count, std::greater(), &Vote::value);
  };
  count == 0 || vote <= lower->value ? push_lower({vote, weight_}) : push_upper({vote, weight_});
  while (upper_count > 0 && weight < half * total_) {
    std::ranges::pop_heap(upper, upper + upper_count, std::greater(), &Vote::value);
    push_lower(upper[--upper_count]);
  }
  while (count > 1 && weight - lower->weight >= half * total_) {
    weight -= lower->weight;
    std::ranges::pop_heap(lower, lower + count, std::less(), &Vote::value);
    push_upper(lower[--count]);
  }
  return lower->value;
}

void staged_medians(const double* votes, std::size_t rows, std::span<const double> weights,
                    double* medians, Team& team) {
  const std::size_t members = weights.size();
  team.run_ranges(rows, 4096 / (members + 1) + 8, 15.0 * rows * members,
                  [&](auto begin, auto end, int) {
                    RunningMedians running(end - begin);
                    for (std::size_t member = 0; member < members; ++member) {
                      running.add_member(weights[member]);
                      for (std::size_t row = begin; row < end; ++row) {
                        medians[member * rows + row] =
                            running.add_vote(row - begin, votes[row * members + member]);
                      }
                    }
                  });
}

}  // namespace adaboost

#include "boosting/running_medians.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "kernels/common/median.hpp"

namespace adaboost {

RunningMedians::RunningMedians(const Votes& votes, std::span<const double> weights,
                               std::size_t first, ThreadPool& pool)
    : rows_(votes.rows),
      votes_(votes.rows * weights.size()),
      members_(first),
      capacity_(weights.size()),
      total_(std::accumulate(weights.begin(), weights.begin() + first, 0.0)) {
  if (first == 0) return;
  // Even if all later votes fall on one side, the median passes only half of their weight. A
  // little more is allowed for rounding.
  const double later = std::accumulate(weights.begin() + first, weights.end(), 0.0);
  const double reach = later / total_ / 2 + 1e-9;
  std::vector<double> lows(votes.rows), highs(votes.rows);
  weighted_medians(votes, weights.first(first), lows.data(), pool, 0.5 - reach);
  weighted_medians(votes, weights.first(first), highs.data(), pool, 0.5 + reach);
  for (std::ptrdiff_t row = 0; row < std::ssize(rows_); ++row) {
    const double low = lows[row], high = highs[row], middle = std::midpoint(low, high);
    const double* value = votes.values + row * votes.row_stride;
    Vote* lower = &votes_[row * capacity_];
    const std::reverse_iterator upper(lower + capacity_);
    Balance balance;
    for (const double weight : weights.first(first)) {
      // A vote is written to both heaps and kept by at most one: a branch would be mispredicted.
      const Vote vote{*value, weight};
      const bool is_lower = vote.value <= middle;
      lower[balance.lower_count] = upper[balance.upper_count] = vote;
      balance.lower_count += is_lower & (vote.value >= low);
      balance.upper_count += !is_lower & (vote.value <= high);
      balance.lower_weight += is_lower * weight;
      value += votes.member_stride;
    }
    std::ranges::make_heap(lower, lower + balance.lower_count, std::less(), &Vote::value);
    std::ranges::make_heap(upper, upper + balance.upper_count, std::greater(), &Vote::value);
    if (reach < 0.5) {
      balance.least = low;
      balance.most = high;
    }
    rows_[row] = balance;
  }
}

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
  auto& upper_count = rows_[row].upper_count;
  auto& weight = rows_[row].lower_weight;
  Vote* lower = &votes_[row * capacity_];
  const std::reverse_iterator upper(lower + capacity_);
  const auto push_lower = [&](Vote one) {
    lower[count++] = one;
    std::ranges::push_heap(lower, lower + count, std::less(), &Vote::value);
    weight += one.weight;
  };
  const auto push_upper = [&](Vote one) {
    upper[upper_count++] = one;
    std::ranges::push_heap(upper, upper + upper_count, std::greater(), &Vote::value);
  };
  if (vote < rows_[row].least) {
    weight += weight_;
  } else if (count == 0 || vote <= lower->value) {
    push_lower({vote, weight_});
  } else if (vote <= rows_[row].most) {
    push_upper({vote, weight_});
  }
  while (upper_count > 0 && weight < total_ / 2) {
    std::ranges::pop_heap(upper, upper + upper_count, std::greater(), &Vote::value);
    push_lower(upper[--upper_count]);
  }
  while (count > 1 && weight - lower->weight >= total_ / 2) {
    weight -= lower->weight;
    std::ranges::pop_heap(lower, lower + count, std::less(), &Vote::value);
    push_upper(lower[--count]);
  }
  return lower->value;
}

void staged_medians(const double* votes, std::size_t rows, std::span<const double> weights,
                    std::size_t first, double* medians, ThreadPool& pool) {
  const std::size_t members = weights.size();
  const auto run = [&](std::size_t begin, std::size_t end, int thread) {
    ThreadPool alone(pool, thread);
    RunningMedians running({votes + begin * members, end - begin, std::ssize(weights), 1}, weights,
                           first, alone);
    for (std::size_t member = first; member < members; ++member) {
      running.add_member(weights[member]);
      for (std::size_t row = begin; row < end; ++row) {
        medians[(member - first) * rows + row] =
            running.add_vote(row - begin, votes[row * members + member]);
      }
    }
  };
  pool.run_ranges(rows, median_rows, 15.0 * rows * members, run);
}

}  // namespace adaboost

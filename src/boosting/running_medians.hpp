// Each row's weighted median of the votes so far, as members arrive.
//
// A row's votes form two heaps that meet at the median, so a new one takes logarithmic time. Half
// of the weight is compared without a tolerance, as in prediction/median.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "platform/buffer.hpp"
#include "platform/thread_pool.hpp"
#include "prediction/median.hpp"

namespace adaboost {

class RunningMedians {
 public:
  explicit RunningMedians(std::size_t rows) : rows_(rows) {}
  // As if the members before `first` had voted already. Only the others of `weights` may be added,
  // which limits how far a median can move, so only the votes within its reach enter the heaps.
  RunningMedians(const Votes& votes, std::span<const double> weights, std::size_t first,
                 ThreadPool& pool);

  // Each row must then be given the new member's vote. Any thread may do that.
  void add_member(double weight);
  // Returns the least vote at or below which lies half of the weight.
  double add_vote(std::size_t row, double vote);

 private:
  struct Vote {
    double value, weight;
  };
  // The lower heap grows from the front of a row's space, and the upper one from the back.
  struct Balance {
    std::uint32_t lower_count = 0, upper_count = 0;
    double lower_weight = 0;                    // with the votes below the median's reach
    double least = -HUGE_VAL, most = HUGE_VAL;  // its reach
  };

  std::vector<Balance> rows_;
  Buffer<Vote> votes_;
  std::size_t members_ = 0, capacity_ = 0;
  double weight_ = 0, total_ = 0;
};

// From rows x members, writes stages x rows: the medians after each member from `first` on.
void staged_medians(const double* votes, std::size_t rows, std::span<const double> weights,
                    std::size_t first, double* medians, ThreadPool& pool);

}  // namespace adaboost

// A weight for each row and label. It is stored negated where the row lacks the label.
#pragma once

#include "boosting/weights.hpp"

namespace adaboost {

class LabelWeights : public Weights {
 public:
  // The shares of a row's weight on each of its own labels and on each other one.
  struct Shares {
    double own, other;
  };
  // `shares` is told how many labels a row has. A row whose shares are 0 takes no part.
  LabelWeights(const TrainingRows& rows, const std::function<Shares(std::size_t)>& shares,
               double floor, ThreadPool& pool);

  void raise_to_floor() override;
  Statistics statistics() const override;

 protected:
  // Calls change(a row's weights, its leaf's factors, 1 / total) on every row. No weight may shrink
  // by more than `least`. Returns Z.
  template <class Change>
  double change_rows(LeafAssignment& assignment, std::span<const double> factors, double least,
                     Change change) {
    const Row* leaf = assignment.leaf_of_row(pool_).data();
    const double scale = 1 / total_;
    total_ = sum_over_rows(rows_, 0.3 * channels, pool_, [&](std::size_t begin, std::size_t end) {
      std::vector<double> sums(channels / 2);
      for (std::size_t row = begin; row < end; ++row) {
        double* weights = &values_[row * sums.size()];
        change(weights, &factors[leaf[row] * channels], scale);
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += std::abs(weights[k]);
      }
      return std::accumulate(sums.begin(), sums.end(), 0.0);
    });
    least_ *= least / total_;
    return total_;
  }

 private:
  double multiply(LeafAssignment& assignment, std::span<const double> factors) override;

  Buffer<double> values_;              // they add up to `total_`, not to 1
  Buffer<std::uint8_t> own_;           // rows x labels: whether the row has the label
  Buffer<std::uint64_t> taking_part_;  // a bit per row
  std::size_t count_ = 0;              // of the rows that take part
  double total_ = 0;
  double least_ = 0;  // no weight is below this share of the total
};

}  // namespace adaboost

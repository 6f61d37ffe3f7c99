// The exact weighted quantile of each leaf's values, over all workers.
//
// A pass puts a leaf's values into evenly spaced buckets, adds up the buckets' weights, and keeps
// only the bucket that holds the quantile. A few passes leave one value. Weights are in fixed
// point, so the result does not depend on the order of the rows or on where they are.
#pragma once

#include "data/problem.hpp"
#include "kernels/training/quantile.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

class LeafQuantiles {
 public:
  // `weights` are per row, positive, and must outlive this. `unit` takes them to fixed point.
  LeafQuantiles(const Communicator& communicator, std::span<const double> weights, double unit,
                ThreadPool& pool)
      : communicator_(communicator), weights_(weights), unit_(unit), pool_(pool) {}

  // Sets each leaf's entry of `quantiles` to the least value at or below which lies `share` of its
  // weight. If exactly that share does, it is the midpoint of that value and the next. A leaf
  // without rows keeps its entry. Returns how many rows each has.
  std::vector<std::int64_t> find(std::span<const RowSet> leaves, std::span<const double> values,
                                 double share, std::span<double> quantiles);

 private:
  // The search in one leaf.
  struct Search {
    // This worker's items: the rows whose values may yet be the quantile.
    std::size_t first = 0, count = 0;
    Range range{};               // of their values, on all workers
    double next = 0;             // the least value that has been dropped for being too high
    std::int64_t below = 0;      // the weight that has been dropped for being too low
    std::int64_t kept = 0;       // that of the items, on all workers
    std::int64_t enough = 0;     // the quantile's cumulative weight is at least this
    std::int64_t exceeding = 0;  // and from this on, it is more than the share
    std::size_t buckets = 0, first_bucket = 0;

    bool is_open() const { return range.low < range.high; }
  };

  void gather(Search& search, const RowSet& rows, std::span<const double> values);
  void share_ranges();  // among the workers
  bool lay_out_buckets();
  void fill_buckets(const Search& search);
  void keep_bucket(Search& search);

  const Communicator& communicator_;
  const std::span<const double> weights_;
  const double unit_;
  ThreadPool& pool_;
  Buffer<double> item_values_;
  Buffer<std::int64_t> item_weights_;
  Buffer<Code> item_buckets_;
  std::vector<Search> searches_;
  std::vector<std::int64_t> buckets_;
};

}  // namespace adaboost

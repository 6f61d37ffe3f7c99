// Decides when large trees are compiled into a faster form: once the rows that were scored without
// it, with those at hand, would have repaid the time. No call then waits long for a form that may
// never be used again, and the total is at most about twice the least possible.
#pragma once

#include <atomic>
#include <cstddef>

namespace adaboost {

class RowCount {
 public:
  // Trees of up to this many nodes, on average, compile in microseconds each, and do so at once.
  static constexpr std::size_t most_small_nodes = 1024;

  void add(std::size_t rows) const { rows_.fetch_add(rows, std::memory_order_relaxed); }
  bool repays(double rows_per_node, std::size_t nodes, std::size_t trees) const {
    const auto pairs =
        static_cast<double>(rows_.load(std::memory_order_relaxed)) * static_cast<double>(trees);
    return nodes <= most_small_nodes * trees || pairs >= rows_per_node * static_cast<double>(nodes);
  }

 private:
  mutable std::atomic<std::size_t> rows_{0};
};

}  // namespace adaboost

// The operations of HistogramBlock on all blocks at once, with the threads sharing out rows.
//
// Where the rows are many and the histogram is small, listing them and working out their amounts
// again for each block would cost more than adding up one histogram per thread.
#pragma once

#include "learners/tree/sums/histogram.hpp"

namespace adaboost {

class WholeHistogram {
 public:
  static bool pays(const TreeContext& context, std::size_t rows, const ThreadPool& pool);

  // `spares` are scratch space: one for each thread but the first, and one for `remove`.
  WholeHistogram(const TreeContext& context, std::vector<Histogram>& spares, ThreadPool& pool);

  void fill(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums) const;
  void remove(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums) const;
  void copy(Histogram& from, const NodeSums&, Histogram& to) const { to = from; }
  void subtract(const Node& parent, const Node& sibling, Node& node) const;

 private:
  const TreeContext& context_;
  std::vector<Histogram>& spares_;
  ThreadPool& pool_;
};

}  // namespace adaboost

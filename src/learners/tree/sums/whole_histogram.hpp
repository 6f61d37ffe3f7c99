// The operations of HistogramBlock on all blocks at once, with the threads sharing out rows.
//
// Where the rows are many and the histogram is small, listing them and working out their amounts
// again for each block would cost more than adding up one histogram per thread.
#pragma once

#include "learners/tree/sums/histogram.hpp"

namespace adaboost {

class WholeHistogram {
 public:
  static bool pays(const Growth& growth, std::size_t rows, const Team& team);

  // `spares` are scratch space.
  WholeHistogram(const Growth& growth, std::vector<Histogram>& spares, Team& team)
      : growth_(growth), spares_(spares), team_(team) {}

  void fill(Histogram& histogram, const RowSet& rows, const Measure& measure) const;
  void remove(Histogram& histogram, const RowSet& rows, const Measure& measure) const;
  void copy(Histogram& from, const Measure&, Histogram& to) const { to = from; }
  void subtract(const Node& parent, const Node& sibling, Node& node) const;

 private:
  const Growth& growth_;
  std::vector<Histogram>& spares_;
  Team& team_;
};

}  // namespace adaboost

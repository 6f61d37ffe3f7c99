// Sorting by a finite value, in linear time where values are spread evenly, as within a bin.
#pragma once

#include <span>

#include "kernels/training/rows.hpp"
#include "platform/buffer.hpp"

namespace adaboost {

struct Valued {
  double value;
  Row row;
};

// Keeps its scratch space between calls. Equal values end in no particular order.
class ValueSorter {
 public:
  void sort(std::span<Valued> items);

 private:
  void distribute(std::span<Valued> items, int depth);

  Buffer<Valued> moved_;
  Buffer<Row> starts_;
};

}  // namespace adaboost

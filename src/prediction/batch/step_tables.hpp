// Stumps that may be added in any order. All those of a plane merge into one table of votes, which
// the plane's bytes index, and planes with few different bytes share a table as digits of its
// index.
#pragma once

#include <vector>

#include "prediction/batch/rank_bytes.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

class StepTables {
 public:
  // There must be at least one plane.
  StepTables(const Forest& forest, const RankBytes& planes, const LeafValues& values,
             bool has_missing);

  // How many bytes `add` works in, beginning with the planes.
  std::size_t space() const;
  // Adds to the scores of the rows of the planes.
  void add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  void append_digit(std::uint32_t plane, const std::vector<double>& steps);

  std::size_t width_;
  std::vector<Digit> digits_;
  Buffer<double> entries_;
  // Per table and one more.
  std::vector<std::uint32_t> first_digit_{0}, first_entry_{0};
};

}  // namespace adaboost

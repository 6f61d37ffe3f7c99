// Scores stumps by table lookups, in a time that does not grow with their number.
//
// All the stumps that test one byte column add up to a step function of its byte, which is stored
// as a table of votes. Columns with few possible bytes share a table: each is one digit of a
// mixed-radix index below 256. Merging changes the order of addition, so the sums must be exact:
// see prediction/quantum.hpp.
#pragma once

#include <vector>

#include "prediction/batch/rank_bytes.hpp"
#include "prediction/leaf_values.hpp"

namespace adaboost {

class StepTables {
 public:
  // There must be at least one byte column.
  StepTables(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values,
             bool has_missing);

  // How many bytes `add` works in, beginning with the byte columns.
  std::size_t space() const;
  // Adds to the scores of the rows of the byte columns.
  void add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool& pool,
           int thread) const;

 private:
  void append_digit(std::uint32_t byte_column, const std::vector<double>& steps);

  std::size_t width_;
  std::vector<Digit> digits_;
  Buffer<double> entries_;
  // Per table and one more: where its digits and its entries begin.
  std::vector<std::uint32_t> first_digit_{0}, first_entry_{0};
};

}  // namespace adaboost

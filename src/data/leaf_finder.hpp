// The leaf that each row reaches, for the same rows and one small tree after another.
//
// A predictor would read the caller's whole matrix for each tree. Here a feature is read once, when
// a tree first uses it, and only on the rows that have weight. A dense feature is kept as 16-bit
// codes that are in the order of the values. The few rows whose code is that of a threshold are
// decided by their values, so the result is exact. A sparse feature keeps its entries.
#pragma once

#include "data/columns.hpp"
#include "kernels/training/routing.hpp"
#include "model/model.hpp"
#include "platform/thread_pool.hpp"

namespace adaboost {

class LeafFinder {
 public:
  // Whether it can take this tree through this matrix.
  static bool suits(const Trees& tree, const Matrix& values);

  // `levels` are the model's.
  LeafFinder(const TrainingRows& rows, std::span<const std::int32_t> levels);

  // Reads the features that any of these trees uses. Those of a matrix by rows are read sooner
  // together than one by one.
  void prepare(const Trees& trees, ThreadPool& pool);
  // Sets each row's leaf of a single tree, counting the leaves from left to right.
  void find(const Trees& tree, std::span<Row> leaves, ThreadPool& pool);

 private:
  struct Feature {
    bool is_read = false;
    double centre = 0;            // what numbers are measured from, to make good use of 16 bits
    Buffer<Code> codes;           // dense only
    std::vector<Valued> entries;  // sparse only
  };
  struct Split {
    std::int32_t feature;
    CodeSplit by_code;
    double threshold;
    bool missing_left;
    std::size_t sides;  // where its categories begin in `goes_right_`
  };

  void read_codes(std::size_t feature, std::size_t begin, std::size_t end);
  void list_splits(const Trees& tree);
  bool goes_right(const Split& split, double value) const;
  // These move the rows from `begin` on, which are as many as the `places`.
  void divide_numbers(const Split& split, std::size_t begin, std::span<Code> places) const;
  void divide_categories(const Split& split, std::size_t begin, std::span<Code> places) const;
  void divide_entries(const Split& split, std::size_t begin, std::span<Code> places) const;

  const std::size_t size_;
  const std::vector<std::int32_t> levels_;
  const Columns columns_;
  std::vector<Feature> features_;
  std::vector<Split> splits_;  // of the current tree, in preorder
  // For each split by category: a flag per category, and one for all other values.
  std::vector<std::uint8_t> goes_right_;
};

}  // namespace adaboost

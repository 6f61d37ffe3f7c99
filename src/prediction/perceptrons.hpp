// A model's perceptrons, side by side, so that one pass over a row's entries serves them all.
#pragma once

#include <vector>

#include "kernels/prediction/linear.hpp"
#include "prediction/forest.hpp"

namespace adaboost {

// A matrix that can be read row by row: the given one, or a copy if it is sparse by columns.
class RowMatrix {
 public:
  explicit RowMatrix(const Matrix& given);
  RowMatrix(const RowMatrix&) = delete;

  Matrix matrix;

 private:
  std::vector<std::int64_t> starts_;
  Buffer<std::int32_t> indices_;
  Buffer<double> values_;
};

class Perceptrons {
 public:
  Perceptrons(const Model& model, const MemberRange& members);

  // In nanoseconds.
  double row_cost(const Matrix& matrix) const;

  // One thread's share of a call.
  class Worker {
   public:
    Worker(const Perceptrons& perceptrons, const RowMatrix& rows);
    // The class that each perceptron names, valid until the next call. Here and in `add`, infinity
    // in a numeric column throws std::invalid_argument.
    const std::int32_t* classes(std::size_t row);
    void add(std::size_t begin, std::size_t rows, double* scores, ThreadPool& pool, int thread);

   private:
    template <std::size_t rows>
    void add_abreast(std::size_t begin, double* scores);

    const Perceptrons& plan_;
    const Matrix& matrix_;
    Buffer<Term> terms_;
    Buffer<double> margins_;
    Buffer<std::int32_t> classes_;
  };

 private:
  Term term(std::size_t feature, double value) const;

  const std::vector<std::int32_t>& levels_;
  std::size_t outputs_, width_;
  std::vector<double> weights_, intercepts_;
  // A line of `width_` coefficients per input. After a feature's inputs comes a line for its
  // missing values.
  Buffer<double> lines_;
  std::vector<std::size_t> first_line_;
  std::vector<std::int32_t> categorical_;
};

}  // namespace adaboost

// A model made ready to predict: `_backend.Predictor`, which says what each method returns. It
// compiles what a method needs when that is first called, and is safe to call from many threads.
//
// Outputs are row-major. A matrix with other columns than the model's throws std::invalid_argument,
// and so does infinity that a perceptron would have to multiply.
#pragma once

#include "explanation/shapley.hpp"
#include "prediction/scorer.hpp"

namespace adaboost {

class Predictor {
 public:
  // The model must be sound: see check_model.
  explicit Predictor(Model model);

  // Without the trees' sums and impurities.
  const Model& model() const { return model_; }
  // What the weighted votes of the trees are rounded to a multiple of, or 0: see exact_quantum.
  double quantum() const { return quantum_; }
  // About how many steps one row takes, at most.
  std::size_t row_work() const { return row_work_; }

  // Only a range that begins at 0 has the intercept, so that ranges add up to the whole.
  void scores(const Matrix& matrix, std::size_t begin, std::size_t end, double* scores,
              ThreadPool& pool) const;
  void labels(const Matrix& matrix, const Labels& labels, ThreadPool& pool) const;
  void votes(const Matrix& matrix, std::size_t end, double* votes, ThreadPool& pool) const;
  void medians(const Matrix& matrix, double* medians, ThreadPool& pool) const;
  void leaves(const Matrix& matrix, std::int32_t* leaves, ThreadPool& pool) const;
  void shapley(const Matrix& matrix, double* values, double* base, ThreadPool& pool) const;

 private:
  void check_columns(const Matrix& matrix) const;
  const Scorer& whole(const Matrix& matrix) const;
  const std::vector<double>& leaf_votes(const Forest& forest) const;

  Model model_;
  double quantum_;
  std::size_t row_work_;
  const double* intercept_ = nullptr;  // the model's, unless it is all zeros
  Lazy<Scorer> whole_;
  Lazy<std::vector<double>> leaf_votes_;
  Lazy<Explainer> explainer_;
};

}  // namespace adaboost

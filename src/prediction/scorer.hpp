// A range of members, compiled, and the choice of how to score a matrix with them. Every choice
// gives the same bits: a row adds up its trees in order (or exactly), then its perceptrons, and
// last the intercept.
#pragma once

#include <optional>

#include "platform/lazy.hpp"
#include "prediction/batch/batch_scorer.hpp"
#include "prediction/perceptrons.hpp"
#include "prediction/stump_list.hpp"
#include "prediction/traversal/traversal.hpp"

namespace adaboost {

// A row's label is one of `count` names of `size` bytes each: the second if its one score is above
// `cut`, or that of its first largest score. Where there are too few names, the last stands in.
struct Labels {
  double cut;
  const std::byte* names;
  std::size_t count, size;
  std::byte* results;
};

// It refers to the model, which must outlive it.
class Scorer {
 public:
  // The quantum is exact_quantum of these members, or of more.
  Scorer(const Model& model, const MemberRange& members, double quantum);

  // What becomes of the scores: they are stored or added, rows x outputs, or turned into labels.
  struct Target {
    double* scores = nullptr;
    bool add = false;
    const Labels* labels = nullptr;
    const double* intercept = nullptr;  // per output; without it, only the votes count
  };
  void score(const Matrix& matrix, const Target& target, ThreadPool& pool) const;

  const Forest forest;
  const Traversal walker;
  const std::optional<Perceptrons> perceptrons;

 private:
  template <class T>
  void score_as(const Matrix& matrix, const Target& target, ThreadPool& pool) const;
  template <class T>
  void score_few(const T* values, const Matrix& matrix, const Target& target) const;
  void deliver(double* sums, std::size_t begin, std::size_t rows, const Target& target) const;

  std::size_t outputs_;
  bool any_order_, can_sweep_, can_list_;
  LeafValues values_;
  Lazy<BatchScorer> sweeper_;
  Lazy<StumpList> stump_list_;
};

}  // namespace adaboost

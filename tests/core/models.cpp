#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <string>

#include "check.hpp"
#include "fits.hpp"
#include "model/check.hpp"
#include "platform/dispatch.hpp"
#include "prediction/predictor.hpp"

using namespace adaboost;

namespace {

// Follows one row down each tree.
std::vector<double> plain_scores(const Model& model, const float* row) {
  const Trees& trees = model.trees;
  std::vector<double> scores = model.intercept;
  for (std::size_t tree = 0; tree < model.kind.size(); ++tree) {
    std::int64_t node = trees.start[tree];
    while (trees.feature[node] >= 0) {
      const float value = row[trees.feature[node]];
      const auto listed = trees.categories.begin();
      bool left = trees.missing_left[node];
      if (model.levels[trees.feature[node]] > 0) {
        left ^= std::count(listed + trees.category_start[node],
                           listed + trees.category_start[node + 1], value);
      } else if (!std::isnan(value)) {
        left = value <= trees.threshold[node];
      }
      node = left ? node + 1 : trees.start[tree] + trees.right[node];
    }
    for (auto entry = trees.votes.start[node]; entry < trees.votes.start[node + 1]; ++entry) {
      scores[trees.votes.index[entry]] += model.weight[tree] * trees.votes.value[entry];
    }
  }
  return scores;
}

// The scores of all rows and then, for trees, the Shapley values of the first few.
std::vector<double> fit_and_predict(const Fit& fit, const Generated& data, int threads) {
  ThreadPool pool(threads);
  const Model model = fit.run(data, fit.algorithm ? 12 : 3, pool);
  check_model(model);
  const Predictor predictor(model);
  check(model.kind.size() > 1, "a fit goes on past its first member");
  Matrix matrix = data.problem.values;
  std::vector<double> results(matrix.rows * model.outputs);
  predictor.scores(matrix, 0, model.kind.size(), results.data(), pool);
  if (model.kind[0] != tree_member) return results;

  for (std::size_t row = 0; row < matrix.rows; ++row) {
    const double* score = &results[row * model.outputs];
    for (const double plain : plain_scores(model, &data.values[row * Generated::columns])) {
      check(std::abs(*score++ - plain) < 1e-11, "scores are the plain ones");
    }
  }
  matrix.rows = 40;
  std::vector<double> values(matrix.rows * matrix.columns * model.outputs), base(model.outputs);
  predictor.shapley(matrix, values.data(), base.data(), pool);
  results.insert(results.end(), values.begin(), values.end());
  return results;
}

}  // namespace

// Prints a hash of all that the models predict, which must be the same on every platform.
TEST(threads_and_instruction_sets_change_no_model) {
  Key hash = 0;
  for (const Fit& fit : all_fits()) {
    try {
      const Generated data(6000, fit.class_count);
      const std::vector<double> results = fit_and_predict(fit, data, 1);
      for (int isa = 0; isa <= static_cast<int>(best_isa()); ++isa) {
        set_active_isa(static_cast<Isa>(isa));
        check(fit_and_predict(fit, data, 2 + isa) == results,
              "threads and instruction sets change no bit");
      }
      for (const double result : results) hash = derive(hash, std::bit_cast<Key>(result));
    } catch (const std::exception& error) {
      throw std::logic_error(std::string(fit.name) + ": " + error.what());
    }
  }
  std::printf("%016" PRIx64 "\n", hash);
}

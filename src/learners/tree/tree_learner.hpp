// Stumps and trees as weak learners.
#pragma once

#include <optional>

#include "learners/learner.hpp"
#include "learners/tree/grower.hpp"

namespace adaboost {

// What all trees on the same bins share.
struct TreeData {
  TreeData(const TrainingRows& rows, Binning binning, bool for_histograms, int threads,
           ThreadPool& pool);

  Dataset data;
  SortedBins sorted;
  std::vector<std::int32_t> all_features;
  bool has_many_categories;
  bool needs_bounds;  // some bin can be opened, or some sparse feature ruled out by a bound
};

// Finds data that suits these trees among the `prepared`, or adds it.
std::shared_ptr<TreeData> prepare_for_trees(const TrainingRows& rows, const TreeOptions& options,
                                            const Workload& workload,
                                            std::vector<std::shared_ptr<TreeData>>& prepared,
                                            ThreadPool& pool);

class TreeLearner final : public Learner {
 public:
  TreeLearner(std::size_t source, const TreeOptions& options, std::shared_ptr<TreeData> data)
      : Learner(data->data.rows, source),
        options_(options),
        thorough_options_(options),
        data_(std::move(data)) {
    thorough_options_.feature_share = 1;
    thorough_options_.random_cuts = false;
  }

  void train(const TrainingTarget& target, Key key, ThreadPool& pool) override;
  void assign_leaves(LeafAssignment& assignment, ThreadPool& pool) override;
  std::unique_ptr<Learner> clone() const override {
    return std::make_unique<TreeLearner>(source_, options_, data_);
  }

 private:
  const TreeOptions& options_;
  TreeOptions thorough_options_;  // for a last attempt
  std::shared_ptr<TreeData> data_;
  Grower grower_;
  std::optional<TreeContext> context_;
  std::vector<double> factors_;
  const Node* root_ = nullptr;
  std::vector<const Node*> leaves_;
};

}  // namespace adaboost

// The weak learners, as boosting and bagging know them.
#pragma once

#include <functional>
#include <variant>

#include "learners/leaf_assignment.hpp"
#include "learners/training_target.hpp"
#include "learners/tree/options.hpp"
#include "platform/random.hpp"

namespace adaboost {

struct PerceptronOptions {
  int max_iter = 5;  // passes over the rows
};

// A Python learner. Only the thread that started the fit calls it.
struct PythonOptions {
  bool resample = false;    // it takes no weights, so it is given whole counts drawn by weight
  bool randomised = false;  // another key may give another member
  // Fits a member, given a weight for each of the caller's rows and the features that it may use.
  // An empty list of features stands for all.
  std::function<std::shared_ptr<PythonMember>(Buffer<double> weights, Key key,
                                              std::span<const std::int32_t> features)>
      train;
};

using LearnerOptions = std::variant<TreeOptions, PerceptronOptions, PythonOptions>;

// What boosting and bagging share.
struct RunOptions {
  std::size_t n_estimators = 1;  // in all, counting those of an earlier model
  std::size_t max_bins = 0;      // per feature; with 0, trees find the exact thresholds
  Key seed = 0;
  std::function<void(std::size_t)> progress;  // if set, told now and then how many members exist
  // Whether what a Python learner threw means that it cannot learn from the rows it was given.
  std::function<bool(const std::exception&)> is_refusal;
  // If set, it replaces the validation loss. See `RunOptions` in _engine/backend.py.
  std::function<double(Buffer<double> scores, std::size_t outputs)> metric = {};
};

inline bool is_tree(const LearnerOptions& options) {
  return std::holds_alternative<TreeOptions>(options);
}
inline bool is_python(const LearnerOptions& options) {
  return std::holds_alternative<PythonOptions>(options);
}
// Whether another key may give another member.
bool is_random(const LearnerOptions& options);

// One thread's means of training a kind of member, again and again.
class Learner {
 public:
  Learner(const TrainingRows& rows, std::size_t source) : member(rows.problem), source_(source) {}
  virtual ~Learner() = default;

  // Replaces `member`.
  virtual void train(const TrainingTarget& target, Key key, ThreadPool& pool) = 0;
  // Finds the leaf of `member` that each training row reaches. That holds until the next training.
  virtual void assign_leaves(LeafAssignment& assignment, ThreadPool& pool) {
    assignment.of_member(member, pool);
  }
  // A learner for another thread, which shares the prepared data.
  virtual std::unique_ptr<Learner> clone() const = 0;

  Members member;  // just one: the last that was trained

 protected:
  const std::size_t source_;  // this learner's place in the caller's list
};

using Learners = std::vector<std::unique_ptr<Learner>>;

// How the learners will be used, which decides how their data is best prepared.
struct Workload {
  std::size_t max_bins = 0;  // as in RunOptions
  std::size_t channels = 0;  // this and `by_label` are those of Channels
  bool by_label = false;
  bool shares_pool = true;  // threads work on one member together
};

// Prepares the data. `options` must outlive the result. Throws std::invalid_argument for a learner
// that cannot learn these rows, or not on several workers.
Learners make_learners(const TrainingRows& rows, std::span<const LearnerOptions> options,
                       const Workload& workload, ThreadPool& pool);

}  // namespace adaboost

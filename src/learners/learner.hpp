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
  int max_iter = 5;
};

// A learner that the host supplies. Only the thread that started the fit calls it.
struct PythonOptions {
  bool resample = false;  // it takes no weights, so it is given whole counts drawn by weight
  bool randomised = false;
  // There is a weight for each of the caller's rows. No features stands for all.
  std::function<std::shared_ptr<PythonMember>(Buffer<double> weights, Key key,
                                              std::span<const std::int32_t> features)>
      train;
};

using LearnerOptions = std::variant<TreeOptions, PerceptronOptions, PythonOptions>;

// See `RunOptions` in python/adaboost_cpp/_engine/backend.py. 0 stands for None.
struct RunOptions {
  std::size_t n_estimators = 1;
  std::size_t max_bins = 0;
  Key seed = 0;
  std::function<void(std::size_t)> progress;
  // Whether what an outside learner threw means that it cannot learn from the rows it was given.
  std::function<bool(const std::exception&)> is_refusal;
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
  // What `member` says. The answers hold until the next training.
  virtual void answer(LeafAssignment& assignment, ThreadPool& pool) {
    assignment.ask(member, pool);
  }
  // A learner for another thread, which shares the prepared data.
  virtual std::unique_ptr<Learner> clone() const = 0;

  Members member;

 protected:
  const std::size_t source_;
};

using Learners = std::vector<std::unique_ptr<Learner>>;

// How the learners will be used, which decides how their data is best prepared.
struct Workload {
  std::size_t max_bins = 0;
  std::size_t channels = 0;
  bool by_label = false;
  bool shares_pool = true;  // threads work on one member together
};

// Prepares the data. `options` must outlive the result.
Learners make_learners(const TrainingRows& rows, std::span<const LearnerOptions> options,
                       const Workload& workload, ThreadPool& pool);

}  // namespace adaboost

// The arguments of training, from Python's objects to the core's. All need the GIL.
#pragma once

#include "bagging/draws.hpp"
#include "bindings/convert.hpp"
#include "boosting/options.hpp"
#include "learners/learner.hpp"

namespace adaboost {

// A view of Python's `Problem` that keeps its arrays alive.
class HeldProblem {
 public:
  // It refers to `shard`, which must outlive it unless it is None.
  explicit HeldProblem(py::handle source, py::handle shard = py::none());

  Problem problem;

 private:
  py::object table_;
  HeldMatrix values_;
  std::vector<py::object> arrays_;
};

std::vector<LearnerOptions> learners_from_python(const py::sequence& learners);
BoostOptions boost_options_from_python(py::handle options);
BagOptions bag_options_from_python(py::handle options);
// It refers to `run`, which must outlive it.
RunOptions run_options_from_python(py::handle run);
// It refers to `shard`, which must outlive it.
Communicator communicator_from_python(py::handle shard, std::size_t rows);
Members members_from_python(py::handle model);
py::object members_to_python(Members members);

}  // namespace adaboost

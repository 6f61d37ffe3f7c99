// A list of members while training is under way: a model's arrays, and its Python members.
#pragma once

#include <memory>
#include <vector>

#include "data/problem.hpp"
#include "model/model.hpp"

namespace adaboost {

// A member that a Python learner has fitted.
class PythonMember {
 public:
  // One of the two is filled, for each of the caller's rows.
  struct Outputs {
    std::vector<std::int32_t> classes;
    std::vector<double> values;  // a target, or a share for each class
  };
  virtual ~PythonMember() = default;
  virtual Outputs outputs(const Problem& problem) const = 0;
};

struct Members {
  // A place in the list, and in the store of each kind of member.
  struct Cursor {
    std::size_t member = 0, tree = 0, linear = 0, python = 0;
  };

  Members() = default;
  // An empty list, for this problem's features and outputs.
  explicit Members(const Problem& problem);

  std::size_t size() const { return model.kind.size(); }
  // Empties the list, and keeps the memory.
  void clear();
  // Makes room for the trees to grow to `times` their size. Memory costs nothing until it is used.
  void reserve(double times);
  // Lists a member of weight 1 that has just been put in its store. `source` is its learner's
  // place in the caller's list.
  void enter(Kind kind, std::size_t source);
  // Copies the member of `from` that is at the cursor, and moves the cursor on.
  void append(const Members& from, Cursor& at);
  void append(const Members& from);
  Members slice(std::size_t begin, std::size_t end) const;

  Model model;
  std::vector<std::shared_ptr<PythonMember>> python_members;  // in the order of the list
};

}  // namespace adaboost

// Fitted learners, one or many, while training is under way.
#pragma once

#include <memory>
#include <vector>

#include "data/problem.hpp"
#include "model/model.hpp"

namespace adaboost {

// A learner that the host has fitted.
class PythonMember {
 public:
  // For each of the caller's rows a class, or a target, or a share for each class.
  struct Outputs {
    std::vector<std::int32_t> classes;
    std::vector<double> values;
  };
  virtual ~PythonMember() = default;
  virtual Outputs outputs(const Problem& problem) const = 0;
};

struct Members {
  // A place in the list, and in the store of each kind of member.
  struct Cursor {
    std::size_t member = 0, tree = 0, linear = 0, outside = 0;
  };

  Members() = default;
  explicit Members(const Problem& problem);

  std::size_t size() const { return model.kind.size(); }
  // Keeps the memory.
  void clear();
  // Makes room for the trees to grow to `times` their size. Memory costs nothing until it is used.
  void reserve(double times);
  // Lists a member of weight 1 that has just been put in its store.
  void enter(Kind kind, std::size_t source);
  // Copies the member of `from` that is at the cursor, and moves the cursor on.
  void append(const Members& from, Cursor& at);
  void append(const Members& from);
  Members slice(std::size_t begin, std::size_t end) const;

  Model model;
  std::vector<std::shared_ptr<PythonMember>> outside;
};

}  // namespace adaboost

// What the grower asks of a way to search nodes.
#pragma once

#include <array>

#include "learners/tree/node.hpp"

namespace adaboost {

// A finder works in one grower's Workspace and obeys its StoppingRules. Whichever finder has a
// node, it finds the split that trying every cut of the node's allowed features would find.
class SplitFinder {
 public:
  using Children = std::array<Node*, 2>;

  virtual ~SplitFinder() = default;

  // Takes a node that has not been searched. Sets `is_searched` and, if it has rows, its sums and
  // impurity. Unless it is pure or the rules leave it no room, also sets its allowed features and
  // its best split, which stays null if no cut is allowed.
  virtual void search(Node& node, ThreadPool& pool) = 0;

  // Ends the work on a searched node, which a finder of the same kind on another thread may have
  // searched. Without a split, the node becomes a final leaf whose sums have `reals`, and both
  // results are null. With one, its rows are divided between two new children, which are returned
  // in the order in which to take them up. Each names its finder, and may be searched already.
  virtual Children conclude(Node& node, ThreadPool& pool) = 0;
};

}  // namespace adaboost

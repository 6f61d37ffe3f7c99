// The leaf assignment of a tree that has just been grown.
#pragma once

#include "learners/tree/workspace.hpp"

namespace adaboost {

// Appends the rows of each leaf in preorder, with those that the tree was not grown on. They last
// until the workspace begins another tree.
void list_leaf_rows(Workspace& workspace, const Node& root, std::vector<RowSet>& leaves,
                    ThreadPool& pool);

}  // namespace adaboost

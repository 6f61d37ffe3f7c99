// The search of a node from a list of its rows, a feature at a time.
//
// It suits nodes that have fewer rows than there are bins, or that look at few features. Only the
// bins that the node has rows in become cells, so its cost follows the rows.
#pragma once

#include "learners/tree/split/feature_order.hpp"
#include "learners/tree/split/scanner.hpp"

namespace adaboost {

class RowListFinder final : private NodeRows {
 public:
  void begin_tree(const TreeContext& context);
  // Sets a node's measure and impurity. The calls below are about the node last measured.
  void measure(Node& node, Arena& arena);
  Split* search(Arena& arena, ThreadPool& pool);
  // The codes of any node's rows. They hold until the next call.
  const Code* codes(const Node& node, std::size_t feature) const;

 private:
  std::span<const Row> sorted(std::size_t feature, Code code, RowSorter& sorter,
                              Arena& arena) const override;
  Code next_code(std::size_t feature, Code code) const override;

  std::span<const Row> rows() const { return {node_->rows.list, node_->rows.size}; }
  bool measure_classes(Node& node, Arena& arena);
  bool measure_others(Node& node, Arena& arena);
  // These return whether the feature's codes differ within the node.
  bool add_dense(std::size_t feature, std::size_t rank);
  bool add_sparse(std::size_t feature, std::size_t rank, std::size_t entries);
  bool values_differ(std::size_t feature);
  Cells number_cells(const Feature& feature, std::span<const Code> codes, bool with_usual);
  Cells rank_cells(const Feature& feature, std::span<const Code> codes);
  Cells empty_cells(std::size_t count);

  const TreeContext* context_ = nullptr;
  const Node* node_ = nullptr;
  Scanner scanner_;
  FeatureOrder order_;
  Arena scratch_;
  std::size_t scratch_used_ = 0;
  std::int64_t* sums_ = nullptr;   // of the latest cells
  std::vector<Row> place_of_row_;  // sparse values only
                                   // Per row of the node.
  Buffer<double> values_;
  Buffer<std::int64_t> amounts_;
  Buffer<std::uint32_t> channels_;
  Buffer<Code> cell_of_row_;
  mutable Buffer<Row> places_;
  mutable Buffer<Code> codes_;
  mutable const Node* codes_node_ = nullptr;
  mutable std::size_t codes_feature_ = 0;
  // Per code, cell or channel.
  Buffer<std::uint64_t> seen_, seen_again_;
  Buffer<Code> cell_of_code_;

  std::vector<std::uint32_t> identity_;
};

}  // namespace adaboost

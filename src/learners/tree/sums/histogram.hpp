// A node's sums in every slot of a Dataset. All work is done a block at a time.
//
// Each class has a layer of its own, so a row touches one sum per feature and rows of one class
// touch little memory; the layers of classes that a node lacks are left as they are. Other
// statistics have one layer, with a row's amounts side by side in each slot.
#pragma once

#include "learners/tree/node.hpp"

namespace adaboost {

class HistogramBlock {
 public:
  static std::size_t size(const TreeContext& context);

  HistogramBlock(const TreeContext& context, const Block& block)
      : context_(context), block_(block) {}

  void fill(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums) const;
  // Takes rows out of a histogram, in the units of `node_sums`.
  void remove(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums) const;
  void copy(Histogram& from, const NodeSums& node_sums, Histogram& to) const;
  // Makes a node's histogram from its parent's, which may be the same one, less its sibling's.
  void subtract(const Node& parent, const Node& sibling, Node& node) const;
  // Brings the histogram of all rows from the round before up to date.
  void follow(Histogram& histogram, const WeightChanges& changes, const NodeSums& node_sums) const;

  // Adds the rows from `begin` up to `end` to some neighbouring blocks. By class, it takes those of
  // one of the node's channels. Otherwise `channel` is 0, and it takes all.
  static void add_range(const TreeContext& context, std::span<const Block> blocks,
                        Histogram& histogram, const RowSet& rows, const NodeSums& node_sums,
                        std::size_t channel, std::size_t begin, std::size_t end, bool negate);

  // The slots from `first` on.
  Cells cells(const Histogram& histogram, const NodeSums& node_sums, std::size_t first,
              std::size_t count) const;
  // Works out the sums of a sparse feature's usual code.
  void complete(Histogram& histogram, const NodeSums& node_sums, const Feature& feature) const;

 private:
  std::size_t layers(const NodeSums& node_sums) const;
  std::int64_t* layer(Histogram& histogram, std::size_t source) const;
  std::size_t layer_size() const { return block_.slot_count * context_.stride(); }
  void add(std::int64_t* layer, const Row* rows, const std::int64_t* amounts,
           std::size_t count) const;
  void add_layer(Histogram& histogram, const RowSet& rows, const NodeSums& node_sums,
                 std::size_t index, bool negate) const;

  const TreeContext& context_;
  const Block& block_;
};

}  // namespace adaboost

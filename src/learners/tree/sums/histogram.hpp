// A node's sums in every slot of a Dataset. All work is done a block at a time.
//
// Each class has a plane of its own, so a row touches one sum per feature and rows of one class
// touch little memory; the planes of classes that a node lacks are left as they are. Other
// statistics have one plane, with a row's amounts side by side in each slot.
#pragma once

#include "learners/tree/split/scanner.hpp"

namespace adaboost {

class HistogramBlock {
 public:
  static std::size_t size(const TreeContext& context);

  HistogramBlock(const TreeContext& context, const Block& block)
      : context_(context), block_(block) {}

  void fill(Histogram& histogram, const RowSet& rows, const NodeSums& measure) const;
  // Takes rows out of a histogram, in the units of `measure`.
  void remove(Histogram& histogram, const RowSet& rows, const NodeSums& measure) const;
  void copy(Histogram& from, const NodeSums& measure, Histogram& to) const;
  // Makes a node's histogram from its parent's, which may be the same one, less its sibling's.
  void subtract(const Node& parent, const Node& sibling, Node& node) const;
  // Brings the histogram of all rows from the round before up to date.
  void follow(Histogram& histogram, const WeightChanges& changes, const NodeSums& measure) const;

  // Adds the rows from `begin` up to `end` to some neighbouring blocks, in one channel of a measure
  // by class or, with channel 0, in all of any other.
  static void add_range(const TreeContext& context, std::span<const Block> blocks,
                        Histogram& histogram, const RowSet& rows, const NodeSums& measure,
                        std::size_t channel, std::size_t begin, std::size_t end, bool negate);

  // The slots from `first` on.
  Cells cells(const Histogram& histogram, const NodeSums& measure, std::size_t first,
              std::size_t count) const;
  // Works out the sums of a sparse feature's usual code.
  void complete(Histogram& histogram, const NodeSums& measure, const Feature& feature) const;

 private:
  std::size_t planes(const NodeSums& measure) const;
  std::int64_t* plane(Histogram& histogram, std::size_t source) const;
  std::size_t plane_size() const { return block_.slot_count * context_.stride(); }
  void add(std::int64_t* plane, const Row* rows, const std::int64_t* amounts,
           std::size_t count) const;
  void add_plane(Histogram& histogram, const RowSet& rows, const NodeSums& measure,
                 std::size_t index, bool negate) const;

  const TreeContext& context_;
  const Block& block_;
};

}  // namespace adaboost

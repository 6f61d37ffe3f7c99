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
  static std::size_t size(const Growth& growth);

  HistogramBlock(const Growth& growth, const Block& block) : growth_(growth), block_(block) {}

  void fill(Histogram& histogram, const RowSet& rows, const Measure& measure) const;
  // Takes rows out of a histogram, in the units of `measure`.
  void remove(Histogram& histogram, const RowSet& rows, const Measure& measure) const;
  void copy(Histogram& from, const Measure& measure, Histogram& to) const;
  // Makes a node's histogram from its parent's, which may be the same one, less its sibling's.
  void subtract(const Node& parent, const Node& sibling, Node& node) const;
  // Brings the histogram of all rows from the round before up to date.
  void follow(Histogram& histogram, const WeightChanges& changes, const Measure& measure) const;

  // Adds the rows from `begin` up to `end` to some neighbouring blocks, in one channel of a measure
  // by class or, with channel 0, in all of any other.
  static void add_range(const Growth& growth, std::span<const Block> blocks, Histogram& histogram,
                        const RowSet& rows, const Measure& measure, std::size_t channel,
                        std::size_t begin, std::size_t end, bool negate);

  // The slots from `first` on.
  Cells cells(const Histogram& histogram, const Measure& measure, std::size_t first,
              std::size_t count) const;
  // Works out the sums of a sparse feature's usual code.
  void complete(Histogram& histogram, const Measure& measure, const Feature& feature) const;

 private:
  std::size_t planes(const Measure& measure) const;
  std::int64_t* plane(Histogram& histogram, std::size_t source) const;
  std::size_t plane_size() const { return block_.slot_count * growth_.stride(); }
  void add(std::int64_t* plane, const Row* rows, const std::int64_t* amounts,
           std::size_t count) const;
  void add_plane(Histogram& histogram, const RowSet& rows, const Measure& measure,
                 std::size_t index, bool negate) const;

  const Growth& growth_;
  const Block& block_;
};

}  // namespace adaboost

// The forms that the sums of a statistic take while a tree grows.
//
// A node's sums are 64-bit fixed point. They are then exact, so they do not depend on the order of
// the rows, the threads or the workers, and a child's can be had by subtraction. Each node is
// scored as if it weighed 1 ("in the node's terms"), which makes one tolerance serve all.
#pragma once

#include <cstdint>
#include <span>

#include "data/indices.hpp"
#include "model/model.hpp"

namespace adaboost {

class StatisticType;

// Figures this close to each other, relative to the weight of their rows, count as equal.
constexpr double tie = 1e-12;
// What a node's weight comes to in units of its own. The 4 bits left are room for rounding.
constexpr double full_weight = 0x1p59;
// Keeps a divisor or a unit from 0, and `full_weight` divided by it finite.
constexpr double least_divisor = 1e-280;

// The sums of a node. Classes that it lacks have no channel.
struct NodeSums {
  std::size_t channels = 0;
  // Each has one entry per channel. `source` and `totals` have one more, for the count of rows.
  std::uint32_t* source = nullptr;  // the channel in the statistics
  std::int64_t* totals = nullptr;   // in fixed point
  double* units = nullptr;          // fixed-point units per unit of a row's value
  double* unit_values = nullptr;    // what one fixed-point unit is in the node's terms
  double* reals = nullptr;  // the totals in double precision, with their factors; may be null
  double weight = 0;
  double scale = 0;   // what an impurity of 1 stands for
  double centre = 0;  // what targets are taken from before they are summed
};

// The sums of one feature's bins in a node. Cell 0 holds the missing values.
struct Cells {
  const std::int64_t* sums;
  const std::uint32_t* channels;  // where each of the node's channels is, in channel steps
  std::size_t channel_step;
  std::size_t cell_step;
  std::size_t count;
  const Code* codes = nullptr;          // if they are not the cells' numbers
  const std::uint8_t* mixed = nullptr;  // which cells hold several values, if any

  const std::int64_t* channel(std::size_t k) const { return sums + channels[k] * channel_step; }
  std::int64_t at(std::size_t k, std::size_t cell) const { return channel(k)[cell * cell_step]; }
};

// A leaf's sums, as shares of the whole tree's weight. Classes that it lacks are left out.
struct LeafSums {
  // The share of a channel of the statistics.
  double of(std::size_t channel) const;
  // See StatisticType::leaf_value.
  double value(std::size_t output) const;

  const StatisticType& type;
  std::size_t outputs;
  std::span<const std::uint32_t> channels;
  std::span<const double> shares;
  double centre = 0;  // what targets were taken from
  double l2 = 0;      // lambda, as a share too
};

// Appends an entry to a leaf's sums or votes, which leave out zeros.
inline void add_entry(Ragged& ragged, std::size_t index, double value) {
  if (value == 0) return;
  ragged.index.push_back(static_cast<std::int32_t>(index));
  ragged.value.push_back(value);
}

}  // namespace adaboost

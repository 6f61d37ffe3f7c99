// Kernels over bin codes and sets of rows. A set is a bit per row, 64 to a word.
#pragma once

#include <cstddef>
#include <cstdint>

#include "data/indices.hpp"

namespace adaboost {

// Finds a value's bin: a table over evenly spaced cells gives the cell's first bin, and a fixed
// number of halving steps does the rest.
struct Locator {
  const double* edges;  // upper and inclusive, by code; followed by 2^steps infinities
  const Code* first_code;
  double origin;
  double cells_per_unit;
  double last_cell;
  int steps;
};

// The values that one call can locate. Their codes so far, 2 KB, stay in the first-level cache.
constexpr std::size_t most_located = 512;
// How many rows too many `list` and `find` may write, since they store whole vectors.
constexpr std::size_t list_overrun = 16;

struct RowKernels {
  // The codes of at most `most_located` values; 0 for NaN.
  void (*locate)(const double* values, std::size_t count, const Locator& locator, Code* codes);
  // Sets `inside` to the rows of `within` whose code is from `low` to `high`.
  void (*select)(const Code* codes, Code low, Code high, const std::uint64_t* within,
                 std::size_t words, std::uint64_t* inside);
  // Sets `rest` to the rows of `within` that are not `taken`, and counts the taken.
  std::size_t (*subtract)(const std::uint64_t* within, const std::uint64_t* taken,
                          std::size_t words, std::uint64_t* rest);
  // Counts the rows of a set from `begin` up to `end`.
  std::size_t (*count)(const std::uint64_t* bits, std::size_t begin, std::size_t end);
  // Lists them, by a quicker way if they are `few`, about two a word.
  std::size_t (*list)(const std::uint64_t* bits, std::size_t begin, std::size_t end, bool few,
                      Row* rows);
  // Lists the indices of the codes from `low` to `high`. It may read 32 codes too many.
  std::size_t (*find)(const Code* codes, std::size_t count, Code low, Code high, Row* indices);
};

}  // namespace adaboost

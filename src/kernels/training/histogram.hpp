// Kernels that add amounts to histograms; see sums.hpp.
#pragma once

#include "kernels/training/rows.hpp"

namespace adaboost {

// A row of a dense block then fills one cache line.
constexpr std::size_t widest_block = 32;

// Row i has the slots from slots[i * pitch] on.
struct DenseCodes {
  const Code* slots;
  std::size_t features;
  std::size_t pitch;
  bool is_large;  // too large for a core's own cache
};

// The same for a large block whose codes each fit a byte. Row i has `widest_block` bytes from
// codes[i * widest_block] on, and the slot of the j-th is that code plus first_slots[j].
struct ByteCodes {
  const std::uint8_t* codes;
  const Code* first_slots;
  std::size_t features;
};

// One feature's codes of some consecutive rows, and its first slot.
struct ColumnCodes {
  const Code* codes;
  std::size_t slot;
};

struct HistogramKernels {
  // Adds each row's amounts to the slot of each of its features.
  void (*add_dense)(const DenseCodes& codes, const Row* rows, const std::int64_t* amounts,
                    std::size_t count, std::size_t stride, std::int64_t* histogram);
  void (*add_bytes)(const ByteCodes& codes, const Row* rows, const std::int64_t* amounts,
                    std::size_t count, std::size_t stride, std::int64_t* histogram);
  // The same where row i has the slots starts[i]:starts[i + 1].
  void (*add_sparse)(const std::size_t* starts, const std::uint32_t* slots, const Row* rows,
                     const std::int64_t* amounts, std::size_t count, std::size_t stride,
                     std::int64_t* histogram);
  // Adds the i-th amounts to slot slots[i].
  void (*add_column)(const Code* slots, const std::int64_t* amounts, std::size_t count,
                     std::size_t stride, std::int64_t* histogram);
  // Adds the i-th amounts to the slot of each column's i-th code. The stride is at most 4.
  void (*add_columns)(const ColumnCodes* columns, std::size_t features, const std::int64_t* amounts,
                      std::size_t count, std::size_t stride, std::int64_t* histogram);
  // rest = whole - part; `rest` may be `whole`.
  void (*subtract)(const std::int64_t* whole, const std::int64_t* part, std::size_t count,
                   std::int64_t* rest);
};

}  // namespace adaboost

// A view of some training rows: a bit per row if they are many, an increasing list if they are few.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/training/rows.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {

// Rows are visited at most this many at a time, so that what is made of them stays in the cache.
constexpr std::size_t chunk_rows = 2048;

constexpr std::size_t words_for(std::size_t rows) { return (rows + 63) / 64; }
inline bool has_bit(const std::uint64_t* bits, Row row) { return bits[row / 64] >> row % 64 & 1; }
inline void set_bit(std::uint64_t* bits, Row row) {
  bits[row / 64] |= std::uint64_t{1} << row % 64;
}

struct RowSet {
  const std::uint64_t* bits = nullptr;
  const Row* list = nullptr;
  std::size_t size = 0;

  // Of a list, the rows from `begin` up to `end`.
  std::span<const Row> listed(std::size_t begin, std::size_t end) const {
    const Row* first = std::lower_bound(list, list + size, begin);
    return {first, std::lower_bound(first, list + size, end)};
  }

  // Of a set that is not empty.
  Row front() const {
    if (!bits) return list[0];
    Row word = 0;
    while (bits[word] == 0) ++word;
    return 64 * word + std::countr_zero(bits[word]);
  }

  std::size_t count(std::size_t begin, std::size_t end) const {
    return bits ? kernels<RowKernels>().count(bits, begin, end) : listed(begin, end).size();
  }

  // Calls action(rows, count) on the rows from `begin` up to `end`, in order and in chunks.
  template <class Action>
  void visit(std::size_t begin, std::size_t end, Action&& action) const {
    if (!bits) {
      const std::span<const Row> rows = listed(begin, end);
      for (std::size_t first = 0; first < rows.size(); first += chunk_rows) {
        action(rows.data() + first, std::min(chunk_rows, rows.size() - first));
      }
      return;
    }
    const auto list_rows = kernels<RowKernels>().list;
    const bool few = size * 32 < end;
    Row rows[chunk_rows + list_overrun];
    while (begin < end) {
      std::size_t count = 0;
      while (begin < end && count <= chunk_rows / 2) {
        const std::size_t stop = std::min(end, (begin + chunk_rows - count) / 64 * 64);
        count += list_rows(bits, begin, stop, few, rows + count);
        begin = stop;
      }
      if (count > 0) action(static_cast<const Row*>(rows), count);
    }
  }
};

}  // namespace adaboost

#include "kernels/prediction/batch.hpp"

#include <cstring>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Vectors have no multiplication of bytes. No index overflows its byte, so one 16-bit
// multiplication serves two rows.
void pack(const std::uint8_t* byte_columns, std::size_t units, const Digit* digits,
          std::size_t count, std::uint8_t* packed) {
  std::uint16_t sums[batch_rows / 2];
  const std::size_t pairs = units * unit_rows / 2;
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint8_t* byte_column = byte_columns + digits[index].byte_column * batch_rows;
    const std::uint16_t weight = digits[index].weight;
    for (std::size_t at = 0; at < pairs; ++at) {
      std::uint16_t pair;
      std::memcpy(&pair, byte_column + 2 * at, sizeof pair);
      sums[at] = static_cast<std::uint16_t>((index > 0 ? sums[at] : 0) + pair * weight);
    }
  }
  std::memcpy(packed, sums, 2 * pairs);
}

void look_up(const std::uint8_t* byte_columns, std::size_t units, const Digit* digits,
             std::size_t count, const std::uint16_t* __restrict table,
             std::uint16_t* __restrict entries) {
  const std::size_t rows = units * unit_rows;
  std::memset(entries, 0, rows * sizeof *entries);
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint8_t* byte_column = byte_columns + digits[index].byte_column * batch_rows;
    const std::uint16_t weight = digits[index].weight;
    for (std::size_t row = 0; row < rows; ++row) {
      entries[row] = static_cast<std::uint16_t>(entries[row] + byte_column[row] * weight);
    }
  }
  for (std::size_t row = 0; row < rows; row += 8) {
    for (std::size_t step = 0; step < 8; ++step) entries[row + step] = table[entries[row + step]];
  }
}

}  // namespace

template <>
const BatchKernels& compiled<BatchKernels, Isa::ADABOOST_ISA>() {
  static constexpr BatchKernels table{pack, look_up};
  return table;
}

}  // namespace adaboost

#include "prediction/batch/step_tables.hpp"

#include <numeric>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Tables whose indices are packed, and then looked up, while they are in the first cache.
constexpr std::size_t tables_at_once = 16;
// Byte columns share a table of at most this many values, 8 KB, so that it stays in the first
// cache.
constexpr std::size_t shared_values = 1024;

// Per byte column, bytes x width: the sum of its stumps' votes for each byte. The first column's
// also holds the left votes of all stumps, and the others hold only what going right changes.
std::vector<std::vector<double>> steps_of(const Forest& forest, const RankBytes& rank_bytes,
                                          const LeafValues& values) {
  const std::size_t width = values.table().width;
  std::vector<std::vector<double>> steps(rank_bytes.size());
  for (std::size_t byte_column = 0; byte_column < rank_bytes.size(); ++byte_column) {
    steps[byte_column].resize(rank_bytes.byte_limit(byte_column, true) * width);
  }
  const auto entry = [&](std::size_t byte_column, std::size_t byte) {
    return &steps[byte_column][byte * width];
  };
  const auto add = [&](const double* from, double* to) {
    for (std::size_t output = 0; output < width; ++output) to[output] += from[output];
  };

  // First, note what going right changes at the least byte that goes right, and at the byte of NaN.
  std::vector<double> all_left(width);
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const std::uint32_t left = forest.first_leaf[tree], root = forest.trees[tree].root;
    values.add(left, 1, all_left.data());
    if (!rank_bytes.matters(root)) continue;
    const RankBytes::Test test = rank_bytes.test(root);
    const auto go_right = [&](std::size_t byte) {
      values.add(left, -1, entry(test.byte_column, byte));
      values.add(left + 1, 1, entry(test.byte_column, byte));
    };
    go_right(rank_bytes.is_numeric(test.byte_column) ? test.operand + 1 : 1 << test.operand);
    if (forest.detail[root] == Forest::missing_goes_right) {
      go_right(rank_bytes.byte_limit(test.byte_column, false));
    }
  }
  // Then accumulate: a rank includes all lower ranks, and a subset byte includes each of its bits.
  for (std::size_t byte_column = 0; byte_column < rank_bytes.size(); ++byte_column) {
    for (std::uint32_t byte = 1; byte < rank_bytes.byte_limit(byte_column, false); ++byte) {
      const std::uint32_t higher_bits = byte & (byte - 1);
      if (rank_bytes.is_numeric(byte_column)) {
        add(entry(byte_column, byte - 1), entry(byte_column, byte));
      } else if (higher_bits != 0) {
        add(entry(byte_column, higher_bits), entry(byte_column, byte));
        add(entry(byte_column, byte - higher_bits), entry(byte_column, byte));
      }
    }
  }
  for (std::uint32_t byte = 0; byte < rank_bytes.byte_limit(0, true); ++byte) {
    add(all_left.data(), entry(0, byte));
  }
  return steps;
}

}  // namespace

StepTables::StepTables(const Forest& forest, const RankBytes& rank_bytes, const LeafValues& values,
                       bool has_missing)
    : width_(values.table().width) {
  std::vector<std::vector<double>> steps = steps_of(forest, rank_bytes, values);
  const auto limit = [&](std::uint32_t byte_column) {
    return rank_bytes.byte_limit(byte_column, has_missing);
  };
  std::vector<std::uint32_t> order(rank_bytes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, limit);
  for (const std::uint32_t byte_column : order)
    steps[byte_column].resize(limit(byte_column) * width_);

  // Each table takes the column with the most bytes that is left, and then those with the fewest
  // while they fit.
  const std::size_t most_entries = std::min<std::size_t>(256, shared_values / width_);
  for (auto small = order.begin(), large = order.end(); small != large;) {
    entries_.resize(entries_.size() + width_, 0.0);
    --large;
    std::size_t size = limit(*large);
    append_digit(*large, steps[*large]);
    for (; small != large && size * limit(*small) <= most_entries; ++small) {
      size *= limit(*small);
      append_digit(*small, steps[*small]);
    }
    first_digit_.push_back(static_cast<std::uint32_t>(digits_.size()));
    first_entry_.push_back(static_cast<std::uint32_t>(entries_.size() / width_));
  }
  entries_.resize(entries_.size() + table_padding, 0.0);
}

// Repeats the unfinished table once per byte of the byte column, with that byte's votes added.
void StepTables::append_digit(std::uint32_t byte_column, const std::vector<double>& steps) {
  const std::size_t first = first_entry_.back() * width_, length = entries_.size() - first;
  digits_.push_back({byte_column, static_cast<std::uint16_t>(length / width_)});
  entries_.resize(first + length / width_ * steps.size());
  double* table = &entries_[first];
  // Backwards, since the copy for the byte 0 overwrites the original.
  for (std::size_t left = steps.size() / width_; left > 0; --left) {
    const std::size_t byte = left - 1;
    for (std::size_t entry = 0; entry < length; entry += width_) {
      for (std::size_t output = 0; output < width_; ++output) {
        table[byte * length + entry + output] =
            table[entry + output] + steps[byte * width_ + output];
      }
    }
  }
}

std::size_t StepTables::space() const { return (digits_.size() + tables_at_once) * batch_rows; }

void StepTables::add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool&,
                     int) const {
  const auto pack = kernels<BatchKernels>().pack;
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  auto* bytes = reinterpret_cast<std::uint8_t*>(space);
  std::uint8_t* packed = bytes + digits_.size() * batch_rows;
  const std::size_t total = first_digit_.size() - 1;
  for (std::size_t first = 0; first < total; first += tables_at_once) {
    const std::size_t count = std::min(tables_at_once, total - first);
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t* digit = &first_digit_[first + index];
      pack(bytes, units_of(rows), &digits_[digit[0]], digit[1] - digit[0],
           packed + index * batch_rows);
    }
    add_leaves({width_, entries_.data(), nullptr, nullptr},
               {packed, batch_rows, &first_entry_[first], count, rows}, scores);
  }
}

}  // namespace adaboost

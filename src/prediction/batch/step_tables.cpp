#include "prediction/batch/step_tables.hpp"

#include <numeric>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

constexpr std::size_t tables_at_once = 16;
// RankBytes share a table of at most this many values.
constexpr std::size_t shared_values = 1024;

// Per plane, bytes x width: the sum of its stumps' votes. The first holds all constant votes too.
std::vector<std::vector<double>> steps_of(const Forest& forest, const RankBytes& planes,
                                          const LeafValues& values) {
  const std::size_t width = values.table().width;
  std::vector<std::vector<double>> steps(planes.size());
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    steps[plane].resize(planes.byte_limit(plane, true) * width);
  }
  const auto entry = [&](std::size_t plane, std::size_t byte) {
    return &steps[plane][byte * width];
  };
  const auto add = [&](const double* from, double* to) {
    for (std::size_t output = 0; output < width; ++output) to[output] += from[output];
  };

  // First the sum of the left leaves, and what going right changes, at the byte where it begins to.
  std::vector<double> all_left(width);
  for (std::size_t tree = 0; tree < forest.trees.size(); ++tree) {
    const std::uint32_t left = forest.first_leaf[tree], root = forest.trees[tree].root;
    values.add(left, 1, all_left.data());
    if (!planes.matters(root)) continue;
    const RankBytes::Test test = planes.test(root);
    const auto go_right = [&](std::size_t byte) {
      values.add(left, -1, entry(test.plane, byte));
      values.add(left + 1, 1, entry(test.plane, byte));
    };
    go_right(planes.is_numeric(test.plane) ? test.place + 1 : 1 << test.place);
    if (forest.detail[root] == Forest::missing_goes_right) {
      go_right(planes.byte_limit(test.plane, false));
    }
  }
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    for (std::uint32_t byte = 1; byte < planes.byte_limit(plane, false); ++byte) {
      const std::uint32_t higher_bits = byte & (byte - 1);
      if (planes.is_numeric(plane)) {
        add(entry(plane, byte - 1), entry(plane, byte));
      } else if (higher_bits != 0) {
        add(entry(plane, higher_bits), entry(plane, byte));
        add(entry(plane, byte - higher_bits), entry(plane, byte));
      }
    }
  }
  for (std::uint32_t byte = 0; byte < planes.byte_limit(0, true); ++byte) {
    add(all_left.data(), entry(0, byte));
  }
  return steps;
}

}  // namespace

StepTables::StepTables(const Forest& forest, const RankBytes& planes, const LeafValues& values,
                       bool has_missing)
    : width_(values.table().width) {
  std::vector<std::vector<double>> steps = steps_of(forest, planes, values);
  const auto limit = [&](std::uint32_t plane) { return planes.byte_limit(plane, has_missing); };
  std::vector<std::uint32_t> order(planes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, limit);
  for (const std::uint32_t plane : order) steps[plane].resize(limit(plane) * width_);

  // The largest plane that is left, and then the smallest while they fit.
  const std::size_t most_entries = std::min<std::size_t>(256, shared_values / width_);
  for (auto small = order.begin(), large = order.end(); small != large;) {
    entries_.resize(entries_.size() + width_, 0.0);
    std::size_t size = limit(*--large);
    append_digit(*large, steps[*large]);
    for (; small != large && (size *= limit(*small)) <= most_entries; ++small) {
      append_digit(*small, steps[*small]);
    }
    first_digit_.push_back(static_cast<std::uint32_t>(digits_.size()));
    first_entry_.push_back(static_cast<std::uint32_t>(entries_.size() / width_));
  }
  entries_.resize(entries_.size() + table_padding, 0.0);
}

// Repeats the unfinished table once per byte of the plane, with that byte's votes added.
void StepTables::append_digit(std::uint32_t plane, const std::vector<double>& steps) {
  const std::size_t first = first_entry_.back() * width_, length = entries_.size() - first;
  digits_.push_back({plane, static_cast<std::uint8_t>(length / width_)});
  entries_.resize(first + length / width_ * steps.size());
  double* table = &entries_[first];
  for (std::size_t byte = steps.size() / width_; byte-- > 0;) {
    for (std::size_t entry = 0; entry < length; entry += width_) {
      for (std::size_t output = 0; output < width_; ++output) {
        table[byte * length + entry + output] =
            table[entry + output] + steps[byte * width_ + output];
      }
    }
  }
}

std::size_t StepTables::space() const { return (digits_.size() + tables_at_once) * sweep_rows; }

void StepTables::add(std::uint32_t* space, std::size_t rows, double* scores, ThreadPool&,
                     int) const {
  const auto pack = kernels<SweepKernels>().pack;
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  auto* planes = reinterpret_cast<std::uint8_t*>(space);
  std::uint8_t* packed = planes + digits_.size() * sweep_rows;
  const std::size_t total = first_digit_.size() - 1;
  for (std::size_t first = 0; first < total; first += tables_at_once) {
    const std::size_t count = std::min(tables_at_once, total - first);
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t* digit = &first_digit_[first + index];
      pack(planes, units_of(rows), &digits_[digit[0]], digit[1] - digit[0],
           packed + index * sweep_rows);
    }
    add_leaves({width_, entries_.data(), nullptr, nullptr},
               {packed, sweep_rows, &first_entry_[first], count, rows}, scores);
  }
}

}  // namespace adaboost

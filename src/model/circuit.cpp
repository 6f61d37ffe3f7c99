#include "model/circuit.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Output planes that are computed, and then added up, while they are in the first cache.
constexpr std::size_t outputs_at_once = 8;
constexpr std::uint32_t wire_words = wire_bytes / sizeof(std::uint32_t);

}  // namespace

// The wires are those of the planes, those of the outputs, one of zeros, one of ones, the
// comparisons, and scratch space that every tree uses anew.
class Circuit::Builder {
 public:
  // Negation is free: gates absorb it.
  struct Signal {
    std::uint32_t wire;
    bool negated;
    std::uint16_t height = 0;  // the longest chain of gates that leads to it
    bool operator==(const Signal&) const = default;
  };
  using Byte = std::array<Signal, 8>;

  Builder(const Forest& forest, const Planes& planes, bool has_missing, std::vector<Gate>& gates)
      : forest_(forest),
        planes_(planes),
        gates_(gates),
        zeros_(static_cast<std::uint32_t>(8 * (planes.size() + outputs_at_once))),
        next_(zeros_ + 2) {
    for (std::uint32_t plane = 0; planes.is_numeric(plane); ++plane) {
      const std::uint32_t largest = planes.byte_limit(plane, has_missing) - 1;
      const int bits = static_cast<int>(std::bit_width(largest));
      Comparisons& made = comparisons_.emplace_back();
      made.low_bits = bits > 4 ? bits / 2 : 0;
      made.low = compare_all(8 * plane, made.low_bits);
      made.high = compare_all(8 * plane + made.low_bits, bits - made.low_bits);
      made.missing = has_missing ? above(plane, largest - 1) : constant(false);
      flush();
      made.missing.height = 0;
      for (std::size_t at = 0; at < made.low.size(); ++at) {
        made.low[at].height = made.high[at].height = 0;
      }
    }
    scratch_ = end_ = next_;
  }

  std::size_t wires() const { return end_; }
  Signal constant(bool value) const { return {zeros_, value}; }

  // The lowest `bits` of code(leaf), valid until the next call.
  template <class Code>
  Byte tree(std::size_t index, int bits, Code code) {
    next_ = scratch_;
    const Byte answer = subtree(forest_.trees[index].root, bits, code);
    end_ = std::max(end_, next_);
    flush();
    return answer;
  }

  void output(std::size_t plane, std::size_t bit, Signal signal) {
    const std::size_t out = 8 * (planes_.size() + plane % outputs_at_once) + bit;
    const std::uint32_t no = zeros_ + signal.negated;
    gates_.push_back(gate(signal.wire, no, no, true, static_cast<std::uint32_t>(out)));
  }

 private:
  // Entry c tells whether some bits of a plane, as a number, are above c.
  using Comparison = std::array<Signal, 16>;
  struct Comparisons {
    int low_bits;
    Comparison low, high;
    Signal missing;
  };

  static Gate gate(std::uint32_t test, std::uint32_t yes, std::uint32_t no, bool flip,
                   std::uint32_t out) {
    return {test * wire_words, yes * wire_words, no * wire_words, out * wire_words,
            flip ? ~0U : 0U};
  }

  Signal choose(Signal test, Signal yes, Signal no) {
    if (test.negated) std::swap(yes, no);
    if (test.wire == zeros_ || yes == no) return no;
    if (yes.wire == zeros_ && no.wire == zeros_) return {test.wire, no.negated, test.height};
    const std::uint16_t height = std::max({test.height, yes.height, no.height});
    if (by_height_.size() <= height) by_height_.resize(height + 1);
    by_height_[height].push_back(
        gate(test.wire, yes.wire, no.wire, yes.negated != no.negated, next_));
    return {next_++, no.negated, static_cast<std::uint16_t>(height + 1)};
  }

  // In order of height a gate seldom waits for the one before it, which saves a third of the time.
  void flush() {
    for (std::vector<Gate>& some : by_height_) {
      gates_.insert(gates_.end(), some.begin(), some.end());
      some.clear();
    }
  }

  Comparison compare_all(std::uint32_t first_wire, int bits) {
    Comparison results;
    results.fill(constant(false));
    for (std::uint32_t half = 1; bits-- > 0; half *= 2) {
      const Signal top{first_wire++, false};
      for (std::uint32_t rest = 0; rest < half; ++rest) {
        results[half + rest] = choose(top, results[rest], constant(false));
        results[rest] = choose(top, constant(true), results[rest]);
      }
    }
    return results;
  }

  // If the low half is above, it is enough for the high half to be equal.
  Signal above(std::uint32_t plane, std::uint32_t byte) {
    const Comparisons& made = comparisons_[plane];
    const std::uint32_t high = byte >> made.low_bits, low = byte - (high << made.low_bits);
    return choose(made.low[low], high > 0 ? made.high[high - 1] : constant(true), made.high[high]);
  }

  Signal goes_right(std::uint32_t node) {
    const auto [plane, place] = planes_.test(node);
    if (!planes_.is_numeric(plane)) return {8 * plane + place, false};
    const Signal right = above(plane, place);  // as the byte of NaN always is
    if (forest_.detail[node] == Forest::missing_goes_right) return right;
    return choose(comparisons_[plane].missing, constant(false), right);
  }

  template <class Code>
  Byte subtree(std::uint32_t node, int bits, Code code) {
    Byte answer;
    if (!planes_.matters(node)) {
      const std::uint32_t value = code(forest_.leftmost_leaf(node));
      for (int bit = 0; bit < 8; ++bit) answer[bit] = constant(value >> bit & 1);
      return answer;
    }
    answer = subtree(forest_.nodes[node].child, bits, code);
    const Byte right = subtree(forest_.nodes[node].child + 1, bits, code);
    const Signal test = goes_right(node);
    for (int bit = 0; bit < bits; ++bit) answer[bit] = choose(test, right[bit], answer[bit]);
    return answer;
  }

  const Forest& forest_;
  const Planes& planes_;
  std::vector<Gate>& gates_;
  std::vector<std::vector<Gate>> by_height_;
  std::vector<Comparisons> comparisons_;
  std::uint32_t zeros_, next_, scratch_, end_;
};

Circuit::Circuit(const Forest& forest, const Planes& planes, const LeafValues& values, bool signs,
                 bool has_missing)
    : planes_(planes.size()), table_(values.table()) {
  Builder builder(forest, planes, has_missing, gates_);
  const std::size_t trees = forest.trees.size();
  for (std::size_t plane = 0; plane * (signs ? 8 : 1) < trees; ++plane) {
    first_gate_.push_back(gates_.size());
    if (!signs) {
      const Builder::Byte leaf = builder.tree(plane, 8, std::identity());
      for (std::size_t bit = 0; bit < 8; ++bit) builder.output(plane, bit, leaf[bit]);
      continue;
    }
    const std::size_t first_sum = sums_of_signs_.size();
    first_entry_.push_back(static_cast<std::uint32_t>(first_sum));
    sums_of_signs_.push_back(0);
    for (std::size_t bit = 0, tree = 8 * plane; bit < 8; ++bit, ++tree) {
      if (tree >= trees) {
        builder.output(plane, bit, builder.constant(false));
        continue;
      }
      const double* votes = table_.values + forest.first_leaf[tree];
      double other = votes[0];
      const auto is_other = [&](std::uint32_t leaf) {
        if (votes[leaf] != votes[0]) other = votes[leaf];
        return votes[leaf] != votes[0];
      };
      builder.output(plane, bit, builder.tree(tree, 1, is_other)[0]);
      for (std::size_t at = first_sum; at < first_sum + (std::size_t{1} << bit); ++at) {
        sums_of_signs_.push_back(sums_of_signs_[at] + other);
        sums_of_signs_[at] += votes[0];
      }
    }
  }
  first_gate_.push_back(gates_.size());
  space_ = builder.wires() * wire_bytes;
  if (signs) {
    first_entry_.push_back(static_cast<std::uint32_t>(sums_of_signs_.size()));
    sums_of_signs_.resize(sums_of_signs_.size() + table_padding, 0.0);
    table_.values = sums_of_signs_.data();
  } else {
    first_entry_ = forest.first_leaf;
  }
}

void Circuit::add(std::uint32_t* wires, std::size_t rows, double* scores, Team& team,
                  int lane) const {
  const SweepKernels& kernel = kernels<SweepKernels>();
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  std::uint32_t* outputs = wires + 8 * planes_ * wire_words;
  std::uint32_t* zeros = outputs + 8 * outputs_at_once * wire_words;
  std::memset(zeros, 0, wire_bytes);
  std::memset(zeros + wire_words, 0xFF, wire_bytes);
  kernel.transpose(wires, planes_);
  const std::size_t total = first_gate_.size() - 1;
  for (std::size_t first = 0, gate = 0; first < total; first += outputs_at_once) {
    const std::size_t count = std::min(outputs_at_once, total - first);
    kernel.run(gates_.data() + gate, first_gate_[first + count] - gate, wires);
    gate = first_gate_[first + count];
    kernel.transpose(outputs, count);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(outputs);
    add_leaves(table_, {bytes, sweep_rows, &first_entry_[first], count, rows}, scores);
    if (first > 0 && first % (64 * outputs_at_once) == 0) team.check(lane);
  }
}

}  // namespace adaboost

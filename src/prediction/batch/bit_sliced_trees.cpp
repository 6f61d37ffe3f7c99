#include "prediction/batch/bit_sliced_trees.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// Output planes that are computed, and then added up, while they are in the first cache.
constexpr std::size_t outputs_at_once = 8;
// Small trees are put in order together until they have this many gates, 6 KB of scratch space.
constexpr std::uint32_t least_gates_at_once = 96;
constexpr std::uint32_t wire_words = wire_bytes / sizeof(std::uint32_t);

}  // namespace

// The wires are those of the planes, those of the outputs, one of zeros, one of ones, the
// comparisons, and scratch space that every few trees use anew. A gate's wire is provisional until
// `flush` has put the gate in its place.
class BitSlicedTrees::Builder {
 public:
  // Negation is free: gates absorb it.
  struct Signal {
    std::uint32_t wire;
    bool negated;
    std::uint16_t height = 0;  // the longest chain of gates that leads to it
    bool operator==(const Signal&) const = default;
  };
  using Byte = std::array<Signal, 8>;

  Builder(const Forest& forest, const RankBytes& planes, bool has_missing, BitSlicedTrees& circuit)
      : forest_(forest),
        planes_(planes),
        circuit_(circuit),
        zeros_(static_cast<std::uint32_t>(8 * (planes.size() + outputs_at_once))),
        scratch_(zeros_ + 2),
        next_(scratch_) {
    std::vector<std::size_t> splits(planes.size());
    for (std::uint32_t node = 0; node < forest.nodes.size(); ++node) {
      if (planes.matters(node)) ++splits[planes.test(node).plane];
    }
    for (std::uint32_t plane = 0; planes.is_numeric(plane); ++plane) {
      const std::uint32_t largest = planes.byte_limit(plane, has_missing) - 1;
      const int bits = static_cast<int>(std::bit_width(largest));
      Comparisons& made = comparisons_.emplace_back();
      // Comparing with every value saves each split a gate, but takes about two for each value.
      made.low_bits = bits > 4 || splits[plane] < std::size_t{2} << bits ? bits / 2 : 0;
      made.low = compare_all(8 * plane, made.low_bits);
      made.high = compare_all(8 * plane + made.low_bits, bits - made.low_bits);
      made.missing = has_missing ? above(plane, largest - 1) : constant(false);
    }
    flush();
    for (Comparisons& made : comparisons_) {
      made.missing = placed(made.missing);
      for (Signal& signal : made.low) signal = placed(signal);
      for (Signal& signal : made.high) signal = placed(signal);
    }
    scratch_ = next_ = end_;
  }

  std::size_t wires() const { return end_; }
  Signal constant(bool value) const { return {zeros_, value}; }

  // The lowest `bits` of code(leaf), valid until the next call.
  template <class Code>
  Byte tree(std::size_t index, int bits, Code code) {
    if (next_ - scratch_ >= least_gates_at_once) flush();
    return subtree(forest_.trees[index].root, bits, code);
  }

  // The next bit of the output planes.
  void output(Signal signal) { outputs_.push_back(signal); }

  void end_batch() {
    flush();
    batch_outputs_ = 0;
    circuit_.first_run_.push_back(circuit_.runs_.size());
  }

 private:
  // Entry c tells whether some bits of a plane, as a number, are above c.
  using Comparison = std::array<Signal, 16>;
  struct Comparisons {
    int low_bits;
    Comparison low, high;
    Signal missing;
  };

  struct Choice {
    Signal test, yes, no;
    std::uint32_t out;
  };

  Signal choose(Signal test, Signal yes, Signal no) {
    if (test.negated) std::swap(yes, no);
    if (test.wire == zeros_ || yes == no) return no;
    if (yes.wire == zeros_ && no.wire == zeros_) return {test.wire, no.negated, test.height};
    const std::uint16_t height = std::max({test.height, yes.height, no.height});
    if (by_height_.size() <= height) by_height_.resize(height + 1);
    by_height_[height].push_back({test, yes, no, next_});
    return {next_++, no.negated, static_cast<std::uint16_t>(height + 1)};
  }

  // What a signal has become in the last flush.
  Signal placed(Signal signal) const {
    return {signal.wire < scratch_ ? signal.wire : places_[signal.wire - scratch_], signal.negated};
  }

  void append(const Choice& choice, std::uint32_t out) {
    const auto offset = [&](Signal signal) { return placed(signal).wire * wire_words; };
    circuit_.gates_.push_back({offset(choice.test), offset(choice.yes), offset(choice.no),
                               choice.yes.negated != choice.no.negated ? ~0U : 0U});
    std::vector<GateRun>& runs = circuit_.runs_;
    const bool follows = runs.size() > circuit_.first_run_.back() &&
                         runs.back().first_out + runs.back().gates * wire_words == out * wire_words;
    if (!follows) runs.push_back({out * wire_words, 0});
    ++runs.back().gates;
  }

  // In order of height a gate seldom waits for the one before it, which saves a third of the time.
  void flush() {
    places_.resize(next_ - scratch_);
    std::uint32_t out = scratch_;
    for (std::vector<Choice>& some : by_height_) {
      for (const Choice& choice : some) append(choice, places_[choice.out - scratch_] = out++);
      some.clear();
    }
    const auto first_output = static_cast<std::uint32_t>(8 * planes_.size());
    for (const Signal signal : outputs_) {
      const std::uint32_t no = zeros_ + signal.negated;
      append({signal, {no, true}, {no, false}, 0}, first_output + batch_outputs_++);
    }
    outputs_.clear();
    end_ = std::max(end_, out);
    next_ = scratch_;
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
  const RankBytes& planes_;
  BitSlicedTrees& circuit_;
  // What awaits the next flush, and where the last put the gates, by their provisional wires.
  std::vector<std::vector<Choice>> by_height_;
  std::vector<Signal> outputs_;
  std::vector<std::uint32_t> places_;
  std::vector<Comparisons> comparisons_;
  std::uint32_t zeros_, scratch_, next_, end_ = 0, batch_outputs_ = 0;
};

BitSlicedTrees::BitSlicedTrees(const Forest& forest, const RankBytes& planes,
                               const LeafValues& values, bool signs, bool has_missing)
    : planes_(planes.size()), table_(values.table()) {
  Builder builder(forest, planes, has_missing, *this);
  const std::size_t trees = forest.trees.size();
  for (std::size_t plane = 0; plane * (signs ? 8 : 1) < trees; ++plane) {
    if (plane > 0 && plane % outputs_at_once == 0) builder.end_batch();
    if (!signs) {
      for (const Builder::Signal bit : builder.tree(plane, 8, std::identity())) builder.output(bit);
      continue;
    }
    const std::size_t first_sum = sums_of_signs_.size();
    first_entry_.push_back(static_cast<std::uint32_t>(first_sum));
    sums_of_signs_.push_back(0);
    for (std::size_t bit = 0, tree = 8 * plane; bit < 8; ++bit, ++tree) {
      if (tree >= trees) {
        builder.output(builder.constant(false));
        continue;
      }
      const double* votes = table_.values + forest.first_leaf[tree];
      double other = votes[0];
      const auto is_other = [&](std::uint32_t leaf) {
        if (votes[leaf] != votes[0]) other = votes[leaf];
        return votes[leaf] != votes[0];
      };
      builder.output(builder.tree(tree, 1, is_other)[0]);
      for (std::size_t at = first_sum; at < first_sum + (std::size_t{1} << bit); ++at) {
        sums_of_signs_.push_back(sums_of_signs_[at] + other);
        sums_of_signs_[at] += votes[0];
      }
    }
  }
  builder.end_batch();
  space_ = builder.wires() * wire_bytes;
  if (signs) {
    first_entry_.push_back(static_cast<std::uint32_t>(sums_of_signs_.size()));
    sums_of_signs_.resize(sums_of_signs_.size() + table_padding, 0.0);
    table_.values = sums_of_signs_.data();
  } else {
    first_entry_ = forest.first_leaf;
  }
}

void BitSlicedTrees::add(std::uint32_t* wires, std::size_t rows, double* scores, ThreadPool& pool,
                         int thread) const {
  const SweepKernels& kernel = kernels<SweepKernels>();
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  std::uint32_t* outputs = wires + 8 * planes_ * wire_words;
  std::uint32_t* zeros = outputs + 8 * outputs_at_once * wire_words;
  std::memset(zeros, 0, wire_bytes);
  std::memset(zeros + wire_words, 0xFF, wire_bytes);
  kernel.transpose(wires, planes_);
  const std::size_t total = first_entry_.size() - 1;
  const Gate* gate = gates_.data();
  for (std::size_t first = 0; first < total; first += outputs_at_once) {
    const std::size_t count = std::min(outputs_at_once, total - first);
    const std::size_t* run = &first_run_[first / outputs_at_once];
    gate = kernel.run(gate, &runs_[run[0]], run[1] - run[0], wires);
    kernel.transpose(outputs, count);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(outputs);
    add_leaves(table_, {bytes, sweep_rows, &first_entry_[first], count, rows}, scores);
    if (first > 0 && first % (64 * outputs_at_once) == 0) pool.check(thread);
  }
}

}  // namespace adaboost

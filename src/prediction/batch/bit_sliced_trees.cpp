#include "prediction/batch/bit_sliced_trees.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "platform/dispatch.hpp"

namespace adaboost {

namespace {

// The result columns of one pass, which are added up while they are still in the first cache.
constexpr std::size_t results_at_once = 8;
// The gates of small trees are scheduled together until there are this many, which take 6 KB of
// scratch wires.
constexpr std::uint32_t least_gates_at_once = 96;
// Passes between two looks for Ctrl-C.
constexpr std::size_t passes_per_check = 64;

}  // namespace

// Compiles trees into gates.
//
// The wires are laid out in this order: the byte columns, the result columns of one pass, a wire of
// zeros, a wire of ones, the comparisons, and scratch wires that every few trees reuse. A new gate
// gets a provisional wire. `flush` then schedules the waiting gates and gives them their final
// wires.
class BitSlicedTrees::Builder {
 public:
  // One bit per row: a wire or its negation. Negation costs nothing, since the next gate absorbs
  // it.
  struct Signal {
    std::uint32_t wire;
    bool negated;
    std::uint16_t height = 0;  // the longest chain of gates that leads to it
    bool operator==(const Signal&) const = default;
  };
  using Byte = std::array<Signal, 8>;

  Builder(const Forest& forest, const RankBytes& rank_bytes, bool has_missing,
          BitSlicedTrees& trees)
      : forest_(forest),
        rank_bytes_(rank_bytes),
        trees_(trees),
        zeros_(static_cast<std::uint32_t>(8 * (rank_bytes.size() + results_at_once))),
        scratch_(zeros_ + 2),
        next_(scratch_) {
    std::vector<std::size_t> splits(rank_bytes.size());
    for (std::uint32_t node = 0; node < forest.nodes.size(); ++node) {
      if (rank_bytes.matters(node)) ++splits[rank_bytes.test(node).byte_column];
    }
    for (std::uint32_t byte_column = 0; rank_bytes.is_numeric(byte_column); ++byte_column) {
      const std::uint32_t largest = rank_bytes.byte_limit(byte_column, has_missing) - 1;
      const int bits = static_cast<int>(std::bit_width(largest));
      Comparisons& made = comparisons_.emplace_back();
      // Comparing with every value saves each split a gate, but takes about two for each value.
      made.low_bits = bits > 4 || splits[byte_column] < std::size_t{2} << bits ? bits / 2 : 0;
      made.low = compare_all(8 * byte_column, made.low_bits);
      made.high = compare_all(8 * byte_column + made.low_bits, bits - made.low_bits);
      made.missing = has_missing ? above(byte_column, largest - 1) : constant(false);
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

  // The lowest `bits` bits of code(the leaf that a row reaches), valid until the next call.
  template <class Code>
  Byte tree(std::size_t index, int bits, Code code) {
    if (next_ - scratch_ >= least_gates_at_once) flush();
    return subtree(forest_.trees[index].root, bits, code);
  }

  // Makes a signal the next bit of the result columns.
  void add_result_bit(Signal signal) { results_.push_back(signal); }

  void end_pass() {
    flush();
    pass_bits_ = 0;
    trees_.first_run_.push_back(trees_.runs_.size());
  }

 private:
  // Entry c tells whether some bits of a byte column, as a number, are above c.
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

  // test ? yes : no. It makes a gate only if the answer is not already on a wire.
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
    trees_.gates_.push_back({offset(choice.test), offset(choice.yes), offset(choice.no),
                             choice.yes.negated != choice.no.negated ? ~0U : 0U});
    std::vector<GateRun>& runs = trees_.runs_;
    const bool follows = runs.size() > trees_.first_run_.back() &&
                         runs.back().first_out + runs.back().gates * wire_words == out * wire_words;
    if (!follows) runs.push_back({out * wire_words, 0});
    ++runs.back().gates;
  }

  // Schedules the waiting gates by height, so that a gate seldom waits for the one before it. That
  // saves a third of the time.
  void flush() {
    places_.resize(next_ - scratch_);
    std::uint32_t out = scratch_;
    for (std::vector<Choice>& some : by_height_) {
      for (const Choice& choice : some) {
        places_[choice.out - scratch_] = out;
        append(choice, out);
        ++out;
      }
      some.clear();
    }
    const auto first_result = static_cast<std::uint32_t>(8 * rank_bytes_.size());
    for (const Signal signal : results_) {
      const std::uint32_t no = zeros_ + signal.negated;
      append({signal, {no, true}, {no, false}, 0}, first_result + pass_bits_++);
    }
    results_.clear();
    end_ = std::max(end_, out);
    next_ = scratch_;
  }

  // Compares the number on `bits` consecutive wires with each value that it can take.
  Comparison compare_all(std::uint32_t first_wire, int bits) {
    Comparison results;
    results.fill(constant(false));
    for (std::uint32_t half = 1; half < 1U << bits; half *= 2) {
      const Signal top{first_wire++, false};
      for (std::uint32_t rest = 0; rest < half; ++rest) {
        results[half + rest] = choose(top, results[rest], constant(false));
        results[rest] = choose(top, constant(true), results[rest]);
      }
    }
    return results;
  }

  // Whether a column's byte is above `byte`. Its high half must be above that of `byte`; or, if its
  // low half is above, at least equal.
  Signal above(std::uint32_t byte_column, std::uint32_t byte) {
    const Comparisons& made = comparisons_[byte_column];
    const std::uint32_t high = byte >> made.low_bits, low = byte - (high << made.low_bits);
    return choose(made.low[low], high > 0 ? made.high[high - 1] : constant(true), made.high[high]);
  }

  Signal goes_right(std::uint32_t node) {
    const auto [byte_column, operand] = rank_bytes_.test(node);
    if (!rank_bytes_.is_numeric(byte_column)) return {8 * byte_column + operand, false};
    const Signal right = above(byte_column, operand);  // as the byte of NaN always is
    if (forest_.detail[node] == Forest::missing_goes_right) return right;
    return choose(comparisons_[byte_column].missing, constant(false), right);
  }

  template <class Code>
  Byte subtree(std::uint32_t node, int bits, Code code) {
    Byte answer;
    if (!rank_bytes_.matters(node)) {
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
  const RankBytes& rank_bytes_;
  BitSlicedTrees& trees_;
  // The gates and result bits that await the next flush.
  std::vector<std::vector<Choice>> by_height_;
  std::vector<Signal> results_;
  // Per provisional wire: the final wire that the last flush gave it.
  std::vector<std::uint32_t> places_;
  std::vector<Comparisons> comparisons_;
  // The wire of zeros, the first scratch wire, and the next provisional wire.
  std::uint32_t zeros_, scratch_, next_;
  std::uint32_t end_ = 0;        // one past the last wire in use
  std::uint32_t pass_bits_ = 0;  // result bits written in this pass
};

BitSlicedTrees::BitSlicedTrees(const Forest& forest, const RankBytes& rank_bytes,
                               const LeafValues& values, bool signs, bool has_missing)
    : byte_column_count_(rank_bytes.size()), table_(values.table()) {
  Builder builder(forest, rank_bytes, has_missing, *this);
  const std::size_t trees = forest.trees.size();
  for (std::size_t result = 0; result * (signs ? 8 : 1) < trees; ++result) {
    if (result > 0 && result % results_at_once == 0) builder.end_pass();
    if (!signs) {
      for (const Builder::Signal bit : builder.tree(result, 8, std::identity()))
        builder.add_result_bit(bit);
      continue;
    }
    const std::size_t first_sum = sums_of_signs_.size();
    first_entry_.push_back(static_cast<std::uint32_t>(first_sum));
    sums_of_signs_.push_back(0);
    for (std::size_t bit = 0, tree = 8 * result; bit < 8; ++bit, ++tree) {
      if (tree >= trees) {
        builder.add_result_bit(builder.constant(false));
        continue;
      }
      // The tree's bit is 0 for the vote of its first leaf, and 1 for its other vote. The table of
      // sums doubles with each tree.
      const double* votes = table_.values + forest.first_leaf[tree];
      double other = votes[0];
      const auto is_other = [&](std::uint32_t leaf) {
        if (votes[leaf] != votes[0]) other = votes[leaf];
        return votes[leaf] != votes[0];
      };
      builder.add_result_bit(builder.tree(tree, 1, is_other)[0]);
      for (std::size_t at = first_sum; at < first_sum + (std::size_t{1} << bit); ++at) {
        sums_of_signs_.push_back(sums_of_signs_[at] + other);
        sums_of_signs_[at] += votes[0];
      }
    }
  }
  builder.end_pass();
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
  const BatchKernels& kernel = kernels<BatchKernels>();
  const auto add_leaves = kernels<LeafKernels<std::uint8_t>>().add;
  std::uint32_t* results = wires + 8 * byte_column_count_ * wire_words;
  std::uint32_t* zeros = results + 8 * results_at_once * wire_words;
  std::memset(zeros, 0, wire_bytes);
  std::memset(zeros + wire_words, 0xFF, wire_bytes);
  kernel.transpose(wires, byte_column_count_);
  const std::size_t total = first_entry_.size() - 1;
  const Gate* gate = gates_.data();
  for (std::size_t first = 0; first < total; first += results_at_once) {
    const std::size_t count = std::min(results_at_once, total - first);
    const std::size_t* run = &first_run_[first / results_at_once];
    gate = kernel.run(gate, &runs_[run[0]], run[1] - run[0], wires);
    kernel.transpose(results, count);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(results);
    add_leaves(table_, {bytes, batch_rows, &first_entry_[first], count, rows}, scores);
    if (first > 0 && first % (passes_per_check * results_at_once) == 0) pool.check(thread);
  }
}

}  // namespace adaboost

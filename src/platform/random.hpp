// The counter-based generator (SplitMix64). A draw is a function of a key and a counter alone, so
// it does not depend on the order of the work or on the thread that does it.
#pragma once

#include <cstdint>

namespace adaboost {

using Key = std::uint64_t;

// The key's output number `counter`, which also serves as the key of a new stream.
constexpr Key derive(Key key, std::uint64_t counter) {
  Key bits = key + (counter + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31);
}

// In [0, 1).
constexpr double uniform(Key key, std::uint64_t counter) {
  return static_cast<double>(static_cast<std::int64_t>(derive(key, counter) >> 11)) * 0x1p-53;
}

// In [0, limit).
constexpr std::uint32_t below(Key key, std::uint64_t counter, std::uint32_t limit) {
  return static_cast<std::uint32_t>(((derive(key, counter) >> 32) * limit) >> 32);
}

// Where step `step` of a Fisher-Yates shuffle of `size` items takes its item from.
constexpr std::uint32_t shuffle_partner(Key key, std::uint32_t step, std::uint32_t size) {
  return step + below(key, step, size - step);
}

// The streams of one attempt at one round, or of one member of a bag.
struct RoundKeys {
  RoundKeys(Key seed, std::uint64_t round, std::uint64_t attempt)
      : key(derive(derive(seed, round), attempt)) {}
  Key rows() const { return derive(key, 0); }
  Key features() const { return derive(key, 1); }
  Key learner(std::uint64_t index) const { return derive(key, 2 + index); }
  Key key;
};

}  // namespace adaboost

// Training on rows that are spread over several processes.
//
// Every process runs the same fit on its own shard of the rows. Wherever a quantity describes all
// rows it passes through here, so all take the same decisions and end with the same model. The host
// supplies one operation, an exact sum; a local fit is a single shard, for which nothing happens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace adaboost {

struct Shards {
  std::size_t rank = 0;
  std::size_t count = 1;
  // Replaces each number by its sum over the shards. Only the thread that started the fit calls it.
  std::function<void(std::span<std::int64_t>)> exchange;

  bool several() const { return count > 1; }

  void sum(std::span<std::int64_t> values) const {
    if (several()) exchange(values);
  }
  // These combine in the order of the ranks, so that every shard gets the same bits.
  void sum(std::span<double> values) const;
  void least(std::span<double> values) const;
  void greatest(std::span<double> values) const;
  template <class Number>
  Number total(Number value) const {
    sum(std::span(&value, 1));
    return value;
  }

  // Replaces each list by the lists of all shards, one after another.
  void join(std::span<std::vector<double>> lists) const;
};

}  // namespace adaboost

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

struct Communicator {
  // The rows of all shards are a sequence of partitions, and a shard holds some, one after another.
  struct Partition {
    std::size_t place;  // in that sequence
    std::size_t rows;
  };

  std::size_t rank = 0;
  std::size_t count = 1;
  std::vector<Partition> partitions;
  std::size_t partition_count = 0;  // over all shards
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

  // This shard's part of `size` evenly spaced rows, the very ones that a single shard would sample.
  // The arguments are those of TrainingRows, and the result holds positions in `order`.
  std::vector<std::uint32_t> sample(std::span<const std::uint32_t> order,
                                    std::span<const std::uint32_t> class_start,
                                    std::size_t size) const;
};

}  // namespace adaboost

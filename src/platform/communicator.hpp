// Training on rows that several workers hold between them.
//
// Every worker runs the same fit on its own shard of the rows. Wherever a quantity describes all
// rows it passes through here, so all take the same decisions and end with the same model. Code
// that does not do so calls `require_one_worker`. The host supplies one operation, an exact sum. A
// local fit is a single worker, for which nothing happens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace adaboost {

// All workers must make the same calls in the same order. Each must call from the thread that made
// its communicator: any other thread gets a std::logic_error.
class Communicator {
 public:
  // All the rows are a sequence of partitions. A shard holds some of them, in increasing order.
  struct Partition {
    std::size_t place;  // in that sequence
    std::size_t rows;
  };
  // This worker's part in the fit.
  struct Shard {
    std::size_t rank = 0;  // of this worker, from 0
    std::size_t workers = 1;
    std::vector<Partition> partitions;
    std::size_t partition_count = 0;  // on all workers
  };
  // Replaces each number by its sum over the workers.
  using Exchange = std::function<void(std::span<std::int64_t>)>;

  // A local fit.
  Communicator() = default;
  // Throws std::invalid_argument unless the shard is sound and holds `rows` rows.
  Communicator(Shard shard, std::size_t rows, Exchange exchange);

  bool several() const { return shard_.workers > 1; }
  // On several workers, throws a std::invalid_argument that names `what` as unsupported.
  void require_one_worker(std::string_view what) const;

  void sum(std::span<std::int64_t> values) const {
    if (several()) exchange(values);
  }
  // These combine in the order of the ranks, so that every worker gets the same bits.
  void sum(std::span<double> values) const;
  void least(std::span<double> values) const;
  void greatest(std::span<double> values) const;
  template <class Number>
  Number total(Number value) const {
    sum(std::span(&value, 1));
    return value;
  }

  // Replaces each list by the lists of all workers, one after another.
  void join(std::span<std::vector<double>> lists) const;

  // This shard's part of `size` evenly spaced rows, the very ones that a local fit would sample.
  // The arguments are those of TrainingRows, and the result holds positions in `order`. Only for
  // several workers.
  std::vector<std::uint32_t> sample(std::span<const std::uint32_t> order,
                                    std::span<const std::uint32_t> class_start,
                                    std::size_t size) const;

  // For some of this shard's rows, in increasing order: each one's position among those that all
  // workers have listed.
  std::vector<std::int64_t> positions(std::span<const std::uint32_t> rows) const;

 private:
  void exchange(std::span<std::int64_t> values) const;
  template <class Combine>
  void combine_all(std::span<double> values, Combine combine) const;

  Shard shard_;
  Exchange exchange_;
  std::thread::id owner_;
};

}  // namespace adaboost

// The threads of one call into the library.
//
// They start when work first needs them and end with the call, so nothing is left to break a fork
// or to be shared between callers. The thread that made the pool is thread 0. It works too, and is
// the only one that calls the host's `poll`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>

namespace adaboost {

class ThreadPool {
 public:
  // `poll` is called about every 50 ms. It cancels the work by throwing.
  explicit ThreadPool(int threads, std::function<void()> poll = {});
  // A pool of one, for use inside a task of `parent`; it is cancelled with the parent.
  ThreadPool(ThreadPool& parent, int thread);
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Calls task(index, thread) for every index below `count` and waits. `work` estimates the time of
  // all tasks in nanoseconds: small jobs run inline. A thread starts with the same indices in each
  // call, which keeps their data in its cache. The first exception is rethrown here.
  template <class Task>
  void run(std::size_t count, double work, Task&& task) {
    const bool can_share = size_ > 1 && count > 1 && work >= least_shared_work;
    if (can_share) shareable_work_ += work;
    if (!can_share || shareable_work_ < least_work_to_start) {
      const bool long_job = work > least_checked_work;
      for (std::size_t index = 0; index < count; ++index) {
        task(index, 0);
        if (long_job) check();
      }
    } else {
      share(count, std::ref(task));
    }
  }

  // Calls task(begin, end, thread) over [0, count) in pieces of `piece`, whatever the thread count.
  template <class Task>
  void run_ranges(std::size_t count, std::size_t piece, double work, Task&& task) {
    run((count + piece - 1) / piece, work, [&](std::size_t index, int thread) {
      task(index * piece, std::min(count, (index + 1) * piece), thread);
    });
  }

  // Throws if the work is cancelled. It runs between tasks; a long task calls it with its thread.
  void check(int thread = 0);

 private:
  // In nanoseconds: handing a job to a spinning thread, and starting and joining one, with margin.
  static constexpr double least_shared_work = 4e3, least_work_to_start = 2e5;
  // A shorter job ends too soon to need a look at the clock between its tasks.
  static constexpr double least_checked_work = 1e5;

  struct State;
  void share(std::size_t count, const std::function<void(std::size_t, int)>& task);

  int size_;
  std::function<void()> poll_;
  ThreadPool* parent_ = nullptr;
  int parent_thread_ = 0;
  double next_poll_ = 0;
  double shareable_work_ = 0;  // so far; the threads start once it would pay for them
  std::shared_ptr<State> state_;
};

}  // namespace adaboost

#include "platform/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef ADABOOST_X86
#include <emmintrin.h>
#endif

namespace adaboost {

namespace {

// In seconds: how long an idle thread spins before it sleeps, how long the pool waits for its
// threads to end, and how often the host is polled.
constexpr double spin_time = 5e-4;
constexpr double leaving_time = 1e-4;
constexpr double poll_interval = 0.05;

struct Cancelled {};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void relax() {
#ifdef ADABOOST_X86
  _mm_pause();
#endif
}

// Waits briefly for `ready`. Yielding lets other processes have the core when cores are short.
template <class Ready>
bool spin(Ready ready) {
  for (double deadline = 0;;) {
    for (int turn = 0; turn < 128; ++turn) {
      if (ready()) return true;
      relax();
    }
    if (deadline == 0) deadline = now() + spin_time;
    if (now() > deadline) return false;
    std::this_thread::yield();
  }
}

}  // namespace

// A job is done when its tasks are, so a thread that the system has put aside delays nobody.
struct ThreadPool::State {
  // The indices that a thread has yet to run: the next in the low half, the end in the high half.
  struct alignas(64) Queue {
    std::atomic<std::uint64_t> range{0};
  };

  explicit State(int threads) : queues(threads) {}

  // A thread that the system has put aside is left to end by itself. It keeps the state alive,
  // which by then owns nothing of the caller's.
  void dismiss() {
    closing = true;
    announce();
    const double deadline = now() + leaving_time;
    while (departed < threads.size() && now() < deadline) relax();
    const bool gone = departed == threads.size();
    for (std::thread& thread : threads) gone ? thread.join() : thread.detach();
  }

  void announce() {
    ++job;
    wake();
  }

  void wake() {
    if (sleepers == 0) return;
    const std::lock_guard lock(mutex);
    changed.notify_all();
  }

  template <class Ready>
  void wait(Ready ready) {
    if (spin(ready)) return;
    std::unique_lock lock(mutex);
    ++sleepers;
    changed.wait_for(lock, std::chrono::duration<double>(poll_interval), ready);
    --sleepers;
  }

  // Owners take from the front and thieves from the back.
  bool take(std::size_t queue, bool own, std::size_t& index) {
    std::atomic<std::uint64_t>& range = queues[queue].range;
    for (std::uint64_t seen = range; (seen & 0xFFFFFFFF) < (seen >> 32);) {
      if (range.compare_exchange_weak(seen, own ? seen + 1 : seen - (std::uint64_t{1} << 32))) {
        index = own ? seen & 0xFFFFFFFF : (seen >> 32) - 1;
        return true;
      }
    }
    return false;
  }

  template <class Action>
  void guard(Action action) {
    if (failed) return;
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }

  void work(ThreadPool* pool, int thread) {
    std::size_t finished = 0;
    for (std::size_t step = 0, index = 0; step < queues.size(); ++step) {
      for (; take((thread + step) % queues.size(), step == 0, index); ++finished) {
        guard([&] {
          (*task)(index, thread);
          pool->check(thread);
        });
      }
    }
    if (finished == 0) return;
    const std::size_t left = unfinished -= finished;
    if (left == 0 && thread != 0) wake();
  }

  // The pool may be gone, except during a task.
  void serve(ThreadPool* pool, int thread) {
    for (std::uint64_t seen = 0; !closing;) {
      const auto news = [&] { return job != seen; };
      while (!news()) wait(news);
      seen = job;
      work(pool, thread);
    }
    ++departed;
  }

  std::vector<Queue> queues;
  std::vector<std::thread> threads;
  const std::function<void(std::size_t, int)>* task = nullptr;
  alignas(64) std::atomic<std::uint64_t> job{0};
  alignas(64) std::atomic<std::size_t> unfinished{0};
  alignas(64) std::atomic<int> sleepers{0};
  std::atomic<std::size_t> departed{0};
  std::atomic<bool> closing{false};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  std::mutex mutex;
  std::condition_variable changed;
};

ThreadPool::ThreadPool(int threads, std::function<void()> poll)
    : size_(std::clamp(threads, 1, 256)), poll_(std::move(poll)) {}

ThreadPool::ThreadPool(ThreadPool& parent, int thread)
    : size_(1), parent_(&parent), parent_thread_(thread) {}

ThreadPool::~ThreadPool() {
  if (state_) state_->dismiss();
}

void ThreadPool::check(int thread) {
  if (parent_) return parent_->check(parent_thread_);
  if (state_ && state_->failed) throw Cancelled{};
  if (thread != 0 || !poll_) return;
  const double time = now();
  if (time < next_poll_) return;
  const bool first = next_poll_ == 0;
  next_poll_ = time + poll_interval;
  if (!first) poll_();
}

void ThreadPool::share(std::size_t count, const std::function<void(std::size_t, int)>& task) {
  if (!state_) {
    state_ = std::make_shared<State>(size_);
    try {
      for (int thread = 1; thread < size_; ++thread) {
        state_->threads.emplace_back(
            [this, thread, state = state_] { state->serve(this, thread); });
      }
    } catch (const std::system_error&) {
      // The system has no more threads to give. The threads that exist take over their work.
    }
  }
  State& state = *state_;
  state.task = &task;
  state.unfinished = count;
  for (int thread = 0; thread < size_; ++thread) {
    const std::uint64_t begin = (count * thread + size_ - 1) / size_;
    const std::uint64_t end = (count * (thread + 1) + size_ - 1) / size_;
    state.queues[thread].range = begin | end << 32;
  }
  state.announce();
  state.work(this, 0);
  for (const auto done = [&] { return state.unfinished == 0; }; !done();) {
    state.wait(done);
    state.guard([&] { check(); });
  }
  // The exception may own Python objects, and the state may outlive the call, so it keeps no copy.
  const bool has_failed = state.failed.exchange(false);
  if (has_failed) std::rethrow_exception(std::exchange(state.failure, nullptr));
}

}  // namespace adaboost

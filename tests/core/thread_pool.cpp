#include "platform/thread_pool.hpp"

#include <memory>
#include <thread>
#include <vector>

#include "check.hpp"

using adaboost::ThreadPool;

constexpr double much_work = 1e9;

TEST(every_task_runs_once) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (std::size_t count = 0; count < 100; ++count) {
      std::vector<int> runs(count), per_thread(threads);
      pool.run(count, much_work, [&](std::size_t index, int thread) {
        ++runs.at(index);
        ++per_thread.at(thread);
      });
      check(runs == std::vector<int>(count, 1), "every task runs once");
    }
  }
}

TEST(a_pool_outlives_a_failure) {
  ThreadPool pool(3);
  const auto fail = [](std::size_t index, int) {
    if (index % 7 == 6) throw std::range_error("");
  };
  for (int turn = 0; turn < 20; ++turn) {
    check(throws<std::range_error>([&] { pool.run(50, much_work, fail); }),
          "a task's exception reaches the caller");
    check(!throws<std::range_error>([&] { pool.run(5, much_work, fail); }),
          "an exception is thrown once");
  }
}

TEST(a_pool_keeps_nothing_of_an_exception) {
  ThreadPool pool(3);
  const auto owned = std::make_shared<int>();
  const auto fail = [&](std::size_t index, int) {
    if (index == 0) throw owned;
  };
  check(throws<std::shared_ptr<int>>([&] { pool.run(9, much_work, fail); }),
        "an exception of any type reaches the caller");
  check(owned.use_count() == 1, "an exception ends with its handler");
}

TEST(the_poll_cancels_endless_tasks) {
  const auto caller = std::this_thread::get_id();
  ThreadPool pool(3, [&] {
    check(std::this_thread::get_id() == caller, "only the caller polls");
    throw std::range_error("");
  });
  const auto endless = [&](std::size_t, int thread) {
    for (ThreadPool inner(pool, thread);; std::this_thread::yield()) inner.check();
  };
  check(throws<std::range_error>([&] { pool.run(3, much_work, endless); }),
        "the poll's exception reaches the caller");
}

// Giving up the GIL, taking it back and calling Python, in a way that survives the interpreter's
// exit.
//
// Once Python has begun to exit, a daemon thread that asks for the GIL is ended on the spot. With
// glibc, that unwinds its stack: destructors then free Python objects without the GIL, and the
// first frame that may not throw aborts the process. Such a thread is put to sleep instead, as
// Python itself does from 3.14 on.
//
// Python code and NumPy's conversions give up the GIL and ask for it again too, so they are reached
// through the functions here.
#pragma once

#include <pybind11/pybind11.h>

#include <exception>
#include <utility>

#include "platform/thread_pool.hpp"

namespace adaboost {

namespace py = pybind11;

[[noreturn]] void sleep_until_exit();

// Returns action(), or never if Python ends the thread in it. The action must not own a Python
// object at that point.
template <class Action>
auto unless_exiting(Action action) {
  try {
    return action();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    sleep_until_exit();
  }
}

// For as long as it lives, this thread does without the GIL, which it must hold.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil();
};

// For as long as it lives, this thread holds the GIL. Only for the thread that called the core.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  ~WithGil();

 private:
  PyThreadState* taken_;  // null if the GIL was held already
};

// owner.name, which may be a property.
py::object attribute(py::handle owner, const char* name);

// function(*arguments, **keywords)
py::object call_with(py::handle function, const py::tuple& arguments, py::handle keywords = {});

template <class... Arguments>
py::object call(py::handle function, Arguments&&... arguments) {
  return call_with(function, py::make_tuple(std::forward<Arguments>(arguments)...));
}

// A ThreadPool's `poll`: raises what a signal handler raises.
void poll_signals();

// Runs work(pool) without the GIL.
template <class Work>
auto with_pool(int threads, Work work) {
  const WithoutGil released;
  ThreadPool pool(threads, poll_signals);
  return work(pool);
}

}  // namespace adaboost

#include "bindings/gil.hpp"

#include <chrono>
#include <thread>

namespace adaboost {

namespace {

// This thread's state while it does without the GIL. Python's own record of it cannot be asked for
// late in the exit, when it has been freed.
thread_local PyThreadState* released = nullptr;

PyThreadState* take_gil() {
  PyThreadState* state = std::exchange(released, nullptr);
  if (state) unless_exiting([&] { PyEval_RestoreThread(state); });
  return state;
}

template <class Action>
py::object result_of(Action action) {
  PyObject* result = unless_exiting(action);
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace

void sleep_until_exit() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

WithoutGil::WithoutGil() { released = PyEval_SaveThread(); }

WithoutGil::~WithoutGil() { take_gil(); }

WithGil::WithGil() : taken_(take_gil()) {}

WithGil::~WithGil() {
  if (taken_) released = PyEval_SaveThread();
}

py::object attribute(py::handle owner, const char* name) {
  return result_of([&] { return PyObject_GetAttrString(owner.ptr(), name); });
}

py::object call_with(py::handle function, const py::tuple& arguments, py::handle keywords) {
  return result_of([&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); });
}

void poll_signals() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace adaboost

// Tests of the C++ core alone, for the builds and processors that have no Python.
#pragma once

#include <cstdint>
#include <stdexcept>

inline void check(bool condition, const char* claim) {
  if (!condition) throw std::logic_error(claim);
}

// Whether the action throws an Error.
template <class Error, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

void test_team();
// Returns a hash of all that the models predict, which must be the same on every platform.
std::uint64_t test_models();
void test_running_out_of_memory();

// Tests of the C++ core alone, for the builds and processors that have no Python.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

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

// By name, so that the order of the tests does not depend on the linker.
inline std::map<std::string, void (*)()>& all_tests() {
  static std::map<std::string, void (*)()> tests;
  return tests;
}

// Defines a test and registers it: TEST(a_name_that_reads_as_a_sentence) { ... }
#define TEST(name)                                          \
  static void name();                                       \
  [[maybe_unused]] static const bool name##_is_registered = \
      all_tests().emplace(#name, name).second;              \
  static void name()

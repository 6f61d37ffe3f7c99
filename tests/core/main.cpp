// Runs every test or, given an argument, those with that text in their names.
#include <cstdio>

#include "check.hpp"

int main(int count, char** arguments) {
  int ran = 0, failed = 0;
  for (const auto& [name, test] : all_tests()) {
    if (count > 1 && name.find(arguments[1]) == std::string::npos) continue;
    ++ran;
    try {
      test();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "Failed: %s: %s\n", name.c_str(), error.what());
      ++failed;
    }
  }
  std::fprintf(stderr, "%d of %d tests passed\n", ran - failed, ran);
  return ran == 0 || failed > 0;
}

#include <cinttypes>
#include <cstdio>

#include "check.hpp"

int main() {
  try {
    test_team();
    const std::uint64_t hash = test_models();
    test_running_out_of_memory();
    std::printf("%016" PRIx64 "\n", hash);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "Failed: %s\n", error.what());
    return 1;
  }
}

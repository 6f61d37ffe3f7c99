#include "platform/dispatch.hpp"

#include <atomic>
#include <stdexcept>

#if defined(ADABOOST_X86) && defined(_MSC_VER)
#define NOMINMAX
#include <windows.h>
#endif

namespace adaboost {

Isa best_isa() {
#if defined(ADABOOST_X86) && defined(_MSC_VER)
  if (IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)) return Isa::avx512;
  if (IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)) return Isa::avx2;
#elif defined(ADABOOST_X86)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? Isa::avx512 : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

bool has_byte_shuffles() {
#if defined(ADABOOST_X86) && !defined(_MSC_VER)
  __builtin_cpu_init();
  return best_isa() == Isa::avx512 && __builtin_cpu_supports("avx512vbmi");
#else
  return false;
#endif
}

namespace {
std::atomic<Isa> active{best_isa()};
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }

void set_active_isa(Isa isa) {
  if (isa > best_isa()) throw std::invalid_argument("This processor lacks that instruction set.");
  active = isa;
}

}  // namespace adaboost

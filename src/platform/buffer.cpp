#include "platform/buffer.hpp"

#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace adaboost {

namespace {
constexpr std::align_val_t cache_line{64};
}

void ask_for_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  if (bytes < std::size_t{2} << 20) return;
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  const std::uintptr_t into_page = address % 4096;
  madvise(reinterpret_cast<void*>(address - into_page), bytes + into_page, MADV_HUGEPAGE);
#endif
}

void* allocate_bulk(std::size_t bytes) {
  void* block = ::operator new(bytes + 64, cache_line);
  ask_for_huge_pages(block, bytes);
  return block;
}

void free_bulk(void* block) noexcept { ::operator delete(block, cache_line); }

}  // namespace adaboost

// A vector for bulk data: resizing leaves new elements uninitialised, and large blocks ask for huge
// pages, without which page faults and address translation dominate a fit.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace adaboost {

void ask_for_huge_pages(void* block, std::size_t bytes);

// Reserves room in an ordinary vector that is about to be filled.
template <class T>
void reserve_bulk(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  ask_for_huge_pages(values.data(), count * sizeof(T));
}

// Cache-line aligned, with 64 readable bytes past the end so that kernels may load whole vectors.
void* allocate_bulk(std::size_t bytes);
void free_bulk(void* block) noexcept;

template <class T>
struct BulkAllocator {
  using value_type = T;
  BulkAllocator() = default;
  template <class U>
  BulkAllocator(const BulkAllocator<U>&) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bulk(count * sizeof(T))); }
  void deallocate(T* block, std::size_t) noexcept { free_bulk(block); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    ::new (static_cast<void*>(place)) U(std::forward<Arguments>(arguments)...);
  }
  bool operator==(const BulkAllocator&) const { return true; }
};

template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

// Scratch space of at least `count` elements, with unspecified contents.
template <class T>
T* room(Buffer<T>& buffer, std::size_t count) {
  if (buffer.size() < count) {
    buffer.clear();
    buffer.resize(count + count / 8);
  }
  return buffer.data();
}

}  // namespace adaboost

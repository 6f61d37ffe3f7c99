// Memory for many small things that all end together, such as the nodes of one tree.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "platform/buffer.hpp"

namespace adaboost {

class Arena {
 public:
  // Uninitialised, and followed by readable bytes as a Buffer is.
  template <class T>
  T* take(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
    const std::size_t bytes = (count * sizeof(T) + 7) / 8 * 8;
    if (bytes > free_) advance(bytes);
    free_ -= bytes;
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
  }

  // At the start of a cache line.
  template <class T>
  T* take_aligned(std::size_t count) {
    std::byte* place = take<std::byte>(count * sizeof(T) + 56);
    return reinterpret_cast<T*>(place + (0 - reinterpret_cast<std::uintptr_t>(place)) % 64);
  }

  template <class T>
  T* copy(const T* items, std::size_t count) {
    T* place = take<T>(count);
    std::copy_n(items, count, place);
    return place;
  }

  // Ends everything taken, and keeps the memory.
  void reset() { used_ = free_ = 0; }

 private:
  void advance(std::size_t bytes) {
    while (used_ < blocks_.size() && blocks_[used_].size() < bytes) ++used_;
    if (used_ == blocks_.size()) {
      blocks_.emplace_back(
          std::max(bytes, blocks_.empty() ? 16384 : blocks_.back().size() * 3 / 2));
    }
    next_ = blocks_[used_].data();
    free_ = blocks_[used_++].size();
  }

  std::vector<Buffer<std::byte>> blocks_;
  std::size_t used_ = 0;
  std::byte* next_ = nullptr;
  std::size_t free_ = 0;
};

}  // namespace adaboost

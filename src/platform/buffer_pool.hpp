// Buffers of one size that are handed out and taken back.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "platform/buffer.hpp"

namespace adaboost {

template <class T>
class BufferPool {
 public:
  // Uninitialised.
  Buffer<T>& take(std::size_t size) {
    if (free_.empty()) free_.push_back(&all_.emplace_back());
    Buffer<T>& buffer = *free_.back();
    free_.pop_back();
    buffer.resize(size);
    return buffer;
  }

  // Does nothing if the memory is not from this pool.
  void give_back(const T* data) {
    const auto found = std::ranges::find(all_, data, [](Buffer<T>& one) { return one.data(); });
    if (found != all_.end()) free_.push_back(&*found);
  }

  void give_all_back() {
    free_.clear();
    for (Buffer<T>& buffer : all_) free_.push_back(&buffer);
  }

  std::size_t in_use() const { return all_.size() - free_.size(); }

 private:
  std::deque<Buffer<T>> all_;
  std::vector<Buffer<T>*> free_;
};

}  // namespace adaboost

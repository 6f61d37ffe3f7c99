// Prefetches a range of memory, at once or over the steps of a loop. The namespace is unnamed
// so that kernels may include this.
#pragma once

#include "kernels/prediction/tile.hpp"
#include "platform/prefetch.hpp"

namespace adaboost {
namespace {

// Fetches a small table into the second cache. In order, that is much faster than missing each
// line.
template <class T>
inline void prefetch_all(const T* values, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(T); at += cache_line_bytes)
    prefetch<Cache::second>(values, at);
}

class Prefetcher {
 public:
  Prefetcher(Upcoming memory, std::size_t steps)
      : base_(memory.base),
        next_(memory.begin),
        due_(memory.begin),
        share_((memory.end - memory.begin) / static_cast<std::ptrdiff_t>(steps > 0 ? steps : 1)) {}

  // It fetches into the second cache. The first cannot hold two tiles, and using it is a third
  // slower.
  void step() {
    for (due_ += share_; next_ < due_; next_ += cache_line_bytes)
      prefetch<Cache::second>(base_, next_);
  }

 private:
  const void* base_;
  std::ptrdiff_t next_, due_, share_;
};

}  // namespace
}  // namespace adaboost

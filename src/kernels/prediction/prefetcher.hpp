// Spreads the prefetching of a range of memory over the steps of a loop. The namespace is unnamed
// so that kernels may include this.
#pragma once

#include "kernels/prediction/tile.hpp"
#include "platform/prefetch.hpp"

namespace adaboost {
namespace {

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

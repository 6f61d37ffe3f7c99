// A value that the first thread to need it builds, for all to read.
#pragma once

#include <atomic>
#include <memory>

namespace adaboost {

// There is no lock, which a fork could leave held. Threads that race each build the value, and all
// but the first to finish throw theirs away.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  // `build` returns a T.
  template <class Build>
  const T& get(Build build) const {
    const T* value = value_.load(std::memory_order_acquire);
    if (value) return *value;
    std::unique_ptr<const T> built(new T(build()));
    return value_.compare_exchange_strong(value, built.get()) ? *built.release() : *value;
  }

  bool is_built() const { return value_.load(std::memory_order_relaxed) != nullptr; }

 private:
  mutable std::atomic<const T*> value_{nullptr};
};

}  // namespace adaboost

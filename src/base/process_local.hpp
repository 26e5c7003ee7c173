#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>
#include <utility>

namespace libsteel::base {

/// How many forks lie between this process and the one that first asked.
inline unsigned fork_depth() {
  static std::atomic<unsigned> depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth.load(std::memory_order_relaxed);
}

/// Owns something that does not survive a `fork`, such as a thread or a context of the driver. In the child it is
/// empty: what it held is the parent's, and is neither used nor destroyed.
template <class T>
class ProcessLocal {
 public:
  ~ProcessLocal() { reset(); }

  template <class... Arguments>
  T& emplace(Arguments&&... arguments) {
    reset();
    object_ = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    depth_ = fork_depth();
    return *object_;
  }

  void reset() {
    if (is_inherited()) [[maybe_unused]]
      const T* const parents = object_.release();
    object_.reset();
  }

  /// Whether it was filled before a fork, of which this process is the child.
  [[nodiscard]] bool is_inherited() const { return object_ && depth_ != fork_depth(); }
  explicit operator bool() const { return object_ && !is_inherited(); }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<T> object_;
  unsigned depth_ = 0;
};

}  // namespace libsteel::base

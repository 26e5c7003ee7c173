#pragma once

#include "sim/model/memory.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <span>

namespace libsteel::sim {

/// A stack with a guard below it, and a place in it. It is never unwound, since its code may have crashed: that rules
/// out `boost::context::fiber`, and so this stands on the layer below.
class Fiber {
 public:
  static constexpr std::size_t stack_bytes = std::size_t{1} << 20;

  /// `body` must not return.
  Fiber(void (*body)(void*), void* argument);
  ~Fiber();

  void resume();

  // From inside the fiber.
  void suspend();
  /// For good. A signal handler may call it.
  [[noreturn]] void leave();

  [[nodiscard]] bool in_guard(const void* address) const;

 private:
  static void enter(boost::context::detail::transfer_t from);
  [[nodiscard]] std::span<Byte> stack() const;

  boost::context::detail::fcontext_t inside_ = nullptr, outside_ = nullptr;
  void (*body_)(void*);
  void* argument_;
  Mapping mapping_;

  struct Sanitizers {
    const void* outer_stack = nullptr;
    std::size_t outer_bytes = 0;
    void* fiber = nullptr;
    void* outer_fiber = nullptr;
    bool suspended = false;
    bool ending = false;
  };
  [[maybe_unused]] Sanitizers sanitizers_;
};

}  // namespace libsteel::sim

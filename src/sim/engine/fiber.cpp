#include "sim/engine/fiber.hpp"

#include "sim/engine/sanitizers.hpp"

#include <cstdlib>

namespace libsteel::sim {
namespace {

namespace context = boost::context::detail;

/// Wide, so that one large frame does not step over it.
constexpr std::size_t guard_bytes = 16 * Fiber::stack_bytes;

/// Stacks that all start at a page's end would compete for the same few cache sets.
std::size_t stagger(const void* stack) {
  return reinterpret_cast<std::uintptr_t>(stack) / Fiber::stack_bytes % 13 * 256;
}

}  // namespace

Fiber::Fiber(void (*body)(void*), void* argument)
    : body_(body), argument_(argument), mapping_(guard_bytes + stack_bytes) {
  open_pages(stack());
  const std::size_t bytes = stack_bytes - stagger(stack().data());
  inside_ = context::make_fcontext(stack().data() + bytes, bytes, enter);
  STEEL_WITH_TSAN(sanitizers_.fiber = __tsan_create_fiber(0));
}

// NOLINTNEXTLINE(modernize-use-equals-default): it is empty only without sanitizers
Fiber::~Fiber() {
  // AddressSanitizer frees its record of a fiber only from inside it.
  STEEL_WITH_ASAN(sanitizers_.ending = true; if (sanitizers_.suspended) resume());
  STEEL_WITH_ASAN(__asan_unpoison_memory_region(stack().data(), stack_bytes));
  STEEL_WITH_TSAN(__tsan_destroy_fiber(sanitizers_.fiber));
}

std::span<Byte> Fiber::stack() const { return {mapping_.data() + guard_bytes, stack_bytes}; }

bool Fiber::in_guard(const void* address) const { return address >= mapping_.data() && address < stack().data(); }

void Fiber::enter(context::transfer_t from) {
  Fiber& self = *static_cast<Fiber*>(from.data);
  self.outside_ = from.fctx;
  STEEL_WITH_ASAN(
      __sanitizer_finish_switch_fiber(nullptr, &self.sanitizers_.outer_stack, &self.sanitizers_.outer_bytes));
  self.body_(self.argument_);
  self.leave();
}

void Fiber::resume() {
  STEEL_WITH_ASAN(void* frames = nullptr; __sanitizer_start_switch_fiber(&frames, stack().data(), stack_bytes));
  STEEL_WITH_TSAN(sanitizers_.outer_fiber = __tsan_get_current_fiber(); __tsan_switch_to_fiber(sanitizers_.fiber, 0));
  inside_ = context::jump_fcontext(inside_, this).fctx;
  STEEL_WITH_ASAN(__sanitizer_finish_switch_fiber(frames, nullptr, nullptr));
}

void Fiber::suspend() {
  STEEL_WITH_ASAN(void* frames = nullptr; sanitizers_.suspended = true);
  STEEL_WITH_ASAN(__sanitizer_start_switch_fiber(&frames, sanitizers_.outer_stack, sanitizers_.outer_bytes));
  STEEL_WITH_TSAN(__tsan_switch_to_fiber(sanitizers_.outer_fiber, 0));
  outside_ = context::jump_fcontext(outside_, nullptr).fctx;
  STEEL_WITH_ASAN(__sanitizer_finish_switch_fiber(frames, &sanitizers_.outer_stack, &sanitizers_.outer_bytes));
  STEEL_WITH_ASAN(sanitizers_.suspended = false; if (sanitizers_.ending) leave());
}

void Fiber::leave() {
  void* const outside = outside_;
  STEEL_WITH_ASAN(__sanitizer_start_switch_fiber(nullptr, sanitizers_.outer_stack, sanitizers_.outer_bytes));
  STEEL_WITH_TSAN(__tsan_switch_to_fiber(sanitizers_.outer_fiber, 0));
  context::jump_fcontext(outside, nullptr);
  std::abort();
}

}  // namespace libsteel::sim

// Makes a file's float vectors twice as fast on x86: the processor flushes denormal results, and a product goes into a
// sum unrounded. That is not the default because scalar results are flushed too, which a core does not do.
// It must be the file's first include, and all float work must lie in the life of a `FastFloats`.
#pragma once

#include "datapath.hpp"

namespace steel_aie {

#if defined(__SSE__) && !defined(STEEL_TIMED)
template <class Any>
inline constexpr bool fast_floats<Any, void> = true;

class FastFloats {
 public:
  STEEL_AIE_FLAT FastFloats() { set(before_ | flush_to_zero); }
  FastFloats(const FastFloats&) = delete;
  FastFloats& operator=(const FastFloats&) = delete;
  STEEL_AIE_FLAT ~FastFloats() { set(before_); }

 private:
  static constexpr uint32 flush_to_zero = 0x8000;

  STEEL_AIE_FLAT static void set(uint32 control) { asm volatile("ldmxcsr %0" : : "m"(control) : "memory"); }

  uint32 before_ = __builtin_ia32_stmxcsr();
};
#else
class FastFloats {};
#endif

}  // namespace steel_aie

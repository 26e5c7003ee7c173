// The state of one core: its modes, its count of work, and how it stops.
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "../steel_core_abi.h"
#include "annotations.hpp"

enum : uint8_t {
  rnd_floor = 0,
  rnd_ceil = 1,
  rnd_sym_floor = 2,
  rnd_sym_ceil = 3,
  rnd_neg_inf = 8,
  rnd_pos_inf = 9,
  rnd_sym_zero = 10,
  rnd_sym_inf = 11,
  rnd_conv_even = 12,
  rnd_conv_odd = 13,
};

namespace steel_aie {

inline constexpr bool aie2p = __AIE_ARCH__ == 21;

/// Types of their own, so that a kernel's stores cannot alias them and loops read them once.
enum class Rounding : uint16_t {};
enum class Saturation : uint16_t { none = 0, saturate = 1, symmetric = 3 };

/// Both are zero after a reset: round toward minus infinity, and wrap.
inline Rounding rounding{};
inline Saturation saturation{};

/// Read wherever an integer is rounded by the core's mode. steel finds the reference in a kernel's object, and then
/// starts that kernel in floor, as IRON would.
inline volatile bool rounds_integers = true;

/// Not inlined, so that a call of the C library's `sqrtf` is not taken for the kernel's own.
[[gnu::noinline]] inline float square_root(float x) { return __builtin_sqrtf(x); }

using Work = SteelWork;

#ifdef STEEL_COUNT_CYCLES
inline Work work{};
STEEL_AIE_INLINE void count(uint64_t Work::* kind, uint64_t amount) { work.*kind += amount; }

/// Lives for one call of a kernel. Scalar code counts nothing, so a kernel that has never touched a vector is taken to
/// touch each of its arguments' elements once. If it has, a call that touches none has skipped its work.
template <int Kernel>
struct CountedCall {
  static inline bool vectorized = false;
  uint64_t elements;
  uint64_t before = work.load + work.store;

  ~CountedCall() {
    ++work.calls;
    vectorized = vectorized || work.load + work.store != before;
    if (!vectorized) work.scalar_accesses += elements;
  }
};
#else
STEEL_AIE_INLINE void count(uint64_t Work::* /*kind*/, uint64_t /*amount*/) {}
#endif

[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] inline void fault(const char* format, ...) {
  char message[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (steel_services != nullptr) steel_services->fault(steel_services->core, message);
  fprintf(stderr, "steel: %s\n", message);
  __builtin_abort();
}

STEEL_AIE_INLINE void check_index(const char* what, unsigned index, unsigned limit) {
  if (index >= limit) [[unlikely]]
    fault("%s is %u, but must be below %u", what, index, limit);
}

}  // namespace steel_aie

inline void set_rnd(unsigned mode) {
  if (mode > rnd_conv_odd || (mode > rnd_sym_ceil && mode < rnd_neg_inf)) {
    steel_aie::fault("%u is not a rounding mode", mode);
  }
  steel_aie::rounding = static_cast<steel_aie::Rounding>(mode);
}
inline unsigned get_rnd() { return static_cast<unsigned>(steel_aie::rounding); }

inline void set_satmode(unsigned mode) {
  if (mode == 2 || mode > 3) steel_aie::fault("%u is not a saturation mode", mode);
  steel_aie::saturation = static_cast<steel_aie::Saturation>(mode);
}
inline unsigned get_satmode() { return static_cast<unsigned>(steel_aie::saturation); }
inline void set_sat() { steel_aie::saturation = steel_aie::Saturation::saturate; }
inline void set_symsat() { steel_aie::saturation = steel_aie::Saturation::symmetric; }
inline void clr_sat() { steel_aie::saturation = steel_aie::Saturation::none; }

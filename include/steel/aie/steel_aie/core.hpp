// The state of one core: its modes, and how it stops.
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

#ifdef STEEL_TIMED
[[gnu::used]] inline SteelWork work;

/// The cycle model calls this for each annotation that `faulty` leaves.
extern "C" [[gnu::used]] __attribute__((section(".text.steel_opaque"))) inline void steel_timed_check(int wrong) {
  if (wrong != 0) fault("misuses the AIE API; a simulator that is not timed says how");
}
#endif

/// Whether to stop with a message. A timed core stops by other means: the branch would change its loops' schedules.
STEEL_AIE_INLINE bool faulty(bool wrong) {
#ifdef STEEL_TIMED
  __builtin_annotation(static_cast<int>(wrong), "steel_check");
  return false;
#else
  return __builtin_expect(wrong, false);
#endif
}

STEEL_AIE_INLINE void check_index(const char* what, unsigned index, unsigned limit) {
  if (faulty(index >= limit)) fault("%s is %u, but must be below %u", what, index, limit);
}

}  // namespace steel_aie

inline void set_rnd(unsigned mode) {
  if (steel_aie::faulty(mode > rnd_conv_odd || (mode > rnd_sym_ceil && mode < rnd_neg_inf))) {
    steel_aie::fault("%u is not a rounding mode", mode);
  }
  steel_aie::rounding = static_cast<steel_aie::Rounding>(mode);
}
inline unsigned get_rnd() { return static_cast<unsigned>(steel_aie::rounding); }

inline void set_satmode(unsigned mode) {
  if (steel_aie::faulty(mode == 2 || mode > 3)) steel_aie::fault("%u is not a saturation mode", mode);
  steel_aie::saturation = static_cast<steel_aie::Saturation>(mode);
}
inline unsigned get_satmode() { return static_cast<unsigned>(steel_aie::saturation); }
inline void set_sat() { steel_aie::saturation = steel_aie::Saturation::saturate; }
inline void set_symsat() { steel_aie::saturation = steel_aie::Saturation::symmetric; }
inline void clr_sat() { steel_aie::saturation = steel_aie::Saturation::none; }

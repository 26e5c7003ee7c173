// bfloat16, the top half of a float. Scalars round to nearest even, whatever the core's mode.
//
// Under Peano it is Clang's built-in `__bf16`, and so it is here under Clang. GCC gets a class. No class can stand in
// everywhere: one that converts both to and from `float` makes `x < 0 ? 0 : x` ambiguous.
#pragma once

#include <stdint.h>

#include "annotations.hpp"

namespace steel_aie {

constexpr uint16_t nearest_bfloat16_bits(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t top = bits >> 16U;
  if ((bits & 0x7fffffffU) > 0x7f800000U) return static_cast<uint16_t>((top & 0x7fU) == 0 ? top | 1U : top);
  return static_cast<uint16_t>((bits + 0x7fffU + (top & 1U)) >> 16U);
}

}  // namespace steel_aie

// An ADF graph tells its kernels' types by their names, which `__bf16` has lost.
#if defined(__clang__) && __clang_major__ >= 19 && !defined(STEEL_AIE_VERSAL)

using bfloat16 = __bf16;

// Clang calls these to round, and the run-time library of GCC 12 lacks them.
#define STEEL_AIE_TRUNCATE(name, Wide)                                                                \
  extern "C" [[gnu::used]] STEEL_AIE_OPAQUE inline bfloat16 name(Wide value) {                        \
    return __builtin_bit_cast(bfloat16, steel_aie::nearest_bfloat16_bits(static_cast<float>(value))); \
  }
STEEL_AIE_TRUNCATE(__truncsfbf2, float)
STEEL_AIE_TRUNCATE(__truncdfbf2, double)
#undef STEEL_AIE_TRUNCATE

#else

namespace steel_aie {

template <class T, class... Choices>
inline constexpr bool is_among = (__is_same(T, Choices) || ...);

template <class T>
concept BuiltinInteger = is_among<T, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                                  unsigned long, long long, unsigned long long>;

/// Sixteen bits that are passed in the register that `__bf16` is, so that either compiler's code can call the other's.
#if defined(__aarch64__)
using HalfRegister = __fp16;
#elif defined(__FLT16_MAX__)
using HalfRegister = _Float16;
#else
using HalfRegister = uint16_t;
#endif

}  // namespace steel_aie

class bfloat16 {
 public:
  bfloat16() = default;
  template <class T>
    requires(steel_aie::BuiltinInteger<T> || steel_aie::is_among<T, float, double, long double>)
  constexpr bfloat16(T value)
      : bits_(
            __builtin_bit_cast(steel_aie::HalfRegister, steel_aie::nearest_bfloat16_bits(static_cast<float>(value)))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits()} << 16U); }

  constexpr bfloat16 operator+() const { return *this; }
  constexpr bfloat16 operator-() const { return __builtin_bit_cast(bfloat16, static_cast<uint16_t>(bits() ^ 0x8000U)); }
  constexpr bfloat16& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  constexpr bfloat16& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  constexpr bfloat16& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  constexpr bfloat16& operator/=(float other) { return *this = static_cast<float>(*this) / other; }

 private:
  [[nodiscard]] constexpr uint16_t bits() const { return __builtin_bit_cast(uint16_t, *this); }

  steel_aie::HalfRegister bits_;
};

namespace steel_aie {

/// As for any floating type, arithmetic with itself or with an integer keeps the type; with a float it widens.
template <class A, class B>
concept StaysBfloat16 = (__is_same(A, bfloat16) && (__is_same(B, bfloat16) || BuiltinInteger<B>)) ||
                        (BuiltinInteger<A> && __is_same(B, bfloat16));

}  // namespace steel_aie

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_ARITHMETIC(op)                           \
  template <class A, class B>                              \
    requires steel_aie::StaysBfloat16<A, B>                \
  constexpr bfloat16 operator op(A a, B b) {               \
    return static_cast<float>(a) op static_cast<float>(b); \
  }
STEEL_AIE_ARITHMETIC(+)
STEEL_AIE_ARITHMETIC(-)
STEEL_AIE_ARITHMETIC(*)
STEEL_AIE_ARITHMETIC(/)
#undef STEEL_AIE_ARITHMETIC
// NOLINTEND(bugprone-macro-parentheses)

#endif

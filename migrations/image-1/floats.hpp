// Sixteen floats at a time: the primitives that the formulas are written in.
//
// A core has no float multiplier: it builds products from bfloat16 terms, and so makes NaN of an infinite factor.
// It orders floats by their bits, as integers.
#pragma once

#include <aie_api/aie.hpp>
#include <type_traits>

#define STEEL_KERNEL_INLINE __attribute__((always_inline)) inline

namespace steel_kernels {

inline constexpr int lanes = 16;
using Floats = aie::vector<float, lanes>;
using Halves = aie::vector<bfloat16, lanes>;
using Words = aie::vector<int32, lanes>;
using FloatSum = aie::accum<accfloat, lanes>;

template <class T>
inline constexpr bool is_real = std::is_same_v<T, float> || std::is_same_v<T, bfloat16>;

STEEL_KERNEL_INLINE Floats floats(float value) { return aie::broadcast<float, lanes>(value); }
STEEL_KERNEL_INLINE Words words(int32 value) { return aie::broadcast<int32, lanes>(value); }
STEEL_KERNEL_INLINE Words bits(const Floats& x) { return x.cast_to<int32>(); }
STEEL_KERNEL_INLINE Floats from_bits(const Words& x) { return x.cast_to<float>(); }

/// To another type, through an accumulator: integers to integers, and reals to reals. It follows the core's modes.
template <class To, class From, unsigned N>
STEEL_KERNEL_INLINE aie::vector<To, N> as(const aie::vector<From, N>& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    aie::accum<std::conditional_t<is_real<To>, accfloat, acc32>, N> wide;
    wide.from_vector(x);
    return wide.template to_vector<To>();
  }
}

/// A vector that starts with the `count` elements at any `offset`. It reads no vector that holds none of those.
template <int N, class T>
STEEL_KERNEL_INLINE aie::vector<T, N> load_from(const T* aligned, int offset, int count) {
  return aie::shuffle_down_fill(aie::load_v<N>(aligned + (offset & -N)),
                                aie::load_v<N>(aligned + ((offset + count - 1) & -N)), offset & (N - 1));
}

STEEL_KERNEL_INLINE Floats load_floats(const bfloat16* from) { return as<float>(aie::load_v<lanes>(from)); }
STEEL_KERNEL_INLINE void store_floats(bfloat16* to, const Floats& x) { aie::store_v(to, as<bfloat16>(x)); }

STEEL_KERNEL_INLINE Floats plus(const Floats& a, const Floats& b) { return aie::add(a, b); }
STEEL_KERNEL_INLINE Floats minus(const Floats& a, const Floats& b) { return aie::sub(a, b); }

/// Exact.
STEEL_KERNEL_INLINE Floats times(const Halves& a, const Halves& b) { return aie::mul(a, b).to_vector<float>(); }
STEEL_KERNEL_INLINE Floats times_plus(const Halves& a, const Halves& b, const Floats& c) {
  return aie::mac(FloatSum(c), a, b).to_vector<float>();
}

#if __AIE_ARCH__ == 20

/// Each factor is two bfloat16 terms, so the product is within 2^-15.
STEEL_KERNEL_INLINE Floats times_plus(const Floats& a, const Floats& b, const Floats& c) {
  const Halves a_high = as<bfloat16>(a), a_low = as<bfloat16>(minus(a, as<float>(a_high)));
  const Halves b_high = as<bfloat16>(b), b_low = as<bfloat16>(minus(b, as<float>(b_high)));
  return times_plus(a_high, b_high, times_plus(a_high, b_low, times_plus(a_low, b_high, c)));
}
STEEL_KERNEL_INLINE Floats times(const Floats& a, const Floats& b) { return times_plus(a, b, floats(0.0F)); }

/// For 2^-120 < x < 2^120. Negating the bits is within 1/8, and each of Newton's steps squares that.
STEEL_KERNEL_INLINE Floats reciprocal(const Floats& x) {
  const Floats negated = minus(floats(0.0F), x);
  Floats guess = from_bits(aie::sub(words(0x7ef311c7), bits(x)));
  for (int step = 0; step < 2; ++step) guess = times_plus(guess, times_plus(negated, guess, floats(1.0F)), guess);
  return guess;
}

#else

STEEL_KERNEL_INLINE Floats times_plus(const Floats& a, const Floats& b, const Floats& c) {
  return aie::mac(FloatSum(c), a, b).to_vector<float>();
}
STEEL_KERNEL_INLINE Floats times(const Floats& a, const Floats& b) { return aie::mul(a, b).to_vector<float>(); }
STEEL_KERNEL_INLINE Floats reciprocal(const Floats& x) { return aie::inv(x); }

#endif

/// npu1's scalar `aie::invsqrt` calls `sqrtf`, which Peano lacks. This guesses from the bits, and takes Newton's steps.
inline float inverse_root(float x) {
#if __AIE_ARCH__ == 20
  if (!(x > 0) || x == __builtin_inff()) return x == 0 ? 1 / x : x > 0 ? 0.0F : __builtin_nanf("");
  const bool tiny = x < 0x1p-100F;
  if (tiny) x *= 0x1p64F;
  auto root = __builtin_bit_cast(float, 0x5f375a86 - (__builtin_bit_cast(int32, x) >> 1));
  for (int step = 0; step < 4; ++step) root *= 1.5F - 0.5F * x * root * root;
  return tiny ? root * 0x1p32F : root;
#else
  return aie::invsqrt(x);
#endif
}

/// Horner's rule. The constant term comes first.
template <class... Higher>
STEEL_KERNEL_INLINE Floats polynomial(const Floats& x, float constant, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return floats(constant);
  } else {
    return times_plus(polynomial(x, higher...), x, floats(constant));
  }
}

inline constexpr int32 infinity_bits = 0x7f800000;

/// The bits of |x|.
STEEL_KERNEL_INLINE Words size_of(const Floats& x) { return aie::bit_and(words(0x7fffffff), bits(x)); }

/// |x|, but no more than `limit`, which NaN gives too.
STEEL_KERNEL_INLINE Floats magnitude(const Floats& x, float limit) {
  return from_bits(aie::min(size_of(x), bits(floats(limit))));
}

/// `x`, but no further from zero than `limit`.
STEEL_KERNEL_INLINE Floats bounded(const Floats& x, float limit) {
  return from_bits(aie::bit_or(aie::bit_and(bits(floats(-0.0F)), bits(x)), bits(magnitude(x, limit))));
}

/// The signed integer as wide as a real.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 2, int16, int32>;

/// `y`, or NaN where `x` is: only there is infinity's bits less those of |x| negative, and then it is a NaN itself.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> keep_nan(const aie::vector<T, N>& x, const aie::vector<T, N>& y) {
  using Bits = BitsOf<T>;
  constexpr int unused = 32 - 8 * sizeof(T);
  const auto size = aie::bit_and(aie::broadcast<Bits, N>(0x7fffffff >> unused), x.template cast_to<Bits>());
  const auto nan = aie::min(aie::sub(aie::broadcast<Bits, N>(infinity_bits >> unused), size), aie::zeros<Bits, N>());
  return aie::bit_or(y.template cast_to<Bits>(), nan).template cast_to<T>();
}

/// Makes conversions saturate while it lives. The mode outlasts a call, so the core's own is put back.
class Saturating {
 public:
  Saturating() { aie::set_saturation(aie::saturation_mode::saturate); }
  Saturating(const Saturating&) = delete;
  Saturating& operator=(const Saturating&) = delete;
  ~Saturating() { aie::set_saturation(before_); }

 private:
  aie::saturation_mode before_ = aie::get_saturation();
};

}  // namespace steel_kernels

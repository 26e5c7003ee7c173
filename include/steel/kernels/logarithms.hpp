// Powers and logarithms of two, in fixed point.
//
// A real's bits, read as an integer, are nearly its logarithm: only the fraction is off, by a smooth function of
// itself. A short polynomial corrects that, in either direction. It runs on 16-bit integers, which have twice the
// precision of bfloat16 and of which both NPUs multiply 32 a cycle. The core must round to nearest, and not saturate.
#pragma once

#include <steel/kernels/products.hpp>

namespace steel_kernels {

inline constexpr int fraction_bits = 14;
inline constexpr int32 log_unit = 1 << fraction_bits;
/// The logarithm of 1: like a real's exponent, every logarithm here is raised by 127.
inline constexpr int32 log_of_one = 127 * log_unit;

/// A logarithm in each lane. Only the low 23 bits count, as a signed number.
template <unsigned N>
using Logs = aie::accum<acc32, N>;

// The few steps of the polynomials, for vectors and for a scalar.

template <unsigned N>
STEEL_KERNEL_INLINE Shorts<N> fraction_of(const Logs<N>& x) {
  return aie::bit_and(int16{log_unit - 1}, x.template to_vector<int16>(0));
}
constexpr int32 fraction_of(int32 x) { return x & (log_unit - 1); }

template <unsigned N, class Factor>
STEEL_KERNEL_INLINE Shorts<N> times(const Shorts<N>& a, const Factor& b, int shift) {
  return aie::mul(a, b).template to_vector<int16>(shift);
}
constexpr int32 times(int32 a, int32 b, int shift) { return a * b >> shift; }

template <unsigned N>
STEEL_KERNEL_INLINE Shorts<N> plus(const Shorts<N>& a, int16 b) {
  return aie::add(a, b);
}
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> plus(const Logs<N>& a, const Shorts<N>& b) {
  return aie::mac(a, b, int16{1});
}
constexpr int32 plus(int32 a, int32 b) { return a + b; }

/// A number from -1 to 1, with 15 bits of fraction.
struct Coefficient {
  consteval Coefficient(double value) : bits(static_cast<int16>(value * 32768 + (value < 0 ? -0.5 : 0.5))) {}
  int16 bits;
};

/// Horner's rule, from the constant term up. `x` has 14 bits of fraction, and the result 15.
template <int From = 0, class X, unsigned Terms>
STEEL_KERNEL_INLINE constexpr X polynomial(const X& x, const Coefficient (&terms)[Terms]) {
  if constexpr (From + 2 == Terms) {
    return plus(times(x, terms[From + 1].bits, fraction_bits), terms[From].bits);
  } else {
    return plus(times(x, polynomial<From + 1>(x, terms), fraction_bits), terms[From].bits);
  }
}

/// Adds `terms` of the fraction, times the fraction. They add up to zero, so that whole numbers stay as they are.
template <class Log, unsigned Terms>
STEEL_KERNEL_INLINE constexpr Log corrected(const Log& x, const Coefficient (&terms)[Terms]) {
  const auto fraction = fraction_of(x);
  return plus(x, times(fraction, polynomial(fraction, terms), 15));
}

/// From a real's leading 23 bits to its logarithm, within 2^-12.5. The terms are a minimax fit of log2(1 + f) - f.
template <class Log>
STEEL_KERNEL_INLINE constexpr Log bits_to_log(const Log& x) {
  return corrected(x, {0.438726, -0.677784, 0.321189, -0.082131});
}
/// The way back, within 2^-12.5 relatively, by a fit of 2^f - 1 - f.
template <class Log>
STEEL_KERNEL_INLINE constexpr Log log_to_bits(const Log& x) {
  return corrected(x, {-0.304576, 0.226308, 0.078268});
}

/// Of a real that is not negative. Zero counts as 2^-127, and infinity as 2^128.
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of(const Halves<N>& x) {
  return bits_to_log(Logs<N>(bits(x), fraction_bits - 7));
}
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of(const Reals<N>& x) {
  return bits_to_log(Logs<N>(aie::accum<acc64, N>(bits(x)).template to_vector<int32>(23 - fraction_bits)));
}
constexpr int32 log_of(float x) { return bits_to_log(__builtin_bit_cast(int32, x) >> (23 - fraction_bits)); }

/// The real whose logarithm is `x`: zero or a denormal if that is under a float's range, and never over `most`.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> power_of(const Logs<N>& x, float most = __builtin_inff()) {
  const Logs<N> leading = log_to_bits(x);
  aie::vector<BitsOf<T>, N> whole;
  if constexpr (sizeof(T) == 2) {
    whole = leading.template to_vector<int16>(fraction_bits - 7);
  } else {
    whole = aie::accum<acc64, N>(aie::vector_cast<int32>(leading), 23 - fraction_bits).template to_vector<int32>(0);
  }
  return from_bits(aie::min(aie::max(whole, BitsOf<T>{0}), bits_of<T>(most)));
}
/// For a result within a float's range.
constexpr float power_of(int32 x) { return __builtin_bit_cast(float, log_to_bits(x) << (23 - fraction_bits)); }

/// The floats from 512 to 1024 count in the units of a logarithm. So products that are added to this become one.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> fixed_point_origin(float offset = 127) {
  return Sums<N>(all<float, N>(512 + offset));
}
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> as_logs(const Sums<N>& x) {
  return x.template cast_to<acc32>();
}

inline constexpr double log2_e = 1.4426950408889634;

/// The logarithm of e to the `x`, or to the minus `x` if `Sign` is -1, for |x| <= 89.
template <int Sign, unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_exp(const Halves<N>& x) {
  return as_logs(add_product(fixed_point_origin<N>(), x, split<N>(Constant{Sign * log2_e})));
}
template <int Sign, unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_exp(const Reals<N>& x) {
  return as_logs(add_product(fixed_point_origin<N>(), Triple<N>{Sums<N>(x)}, Triple<N>{Constant{Sign * log2_e}}));
}
/// Quicker, and off by up to |x| 2^-16 more.
template <int Sign, unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_exp(const Split<N>& x) {
  return as_logs(add_product(fixed_point_origin<N>(), x, split<N>(Constant{Sign * log2_e})));
}

}  // namespace steel_kernels

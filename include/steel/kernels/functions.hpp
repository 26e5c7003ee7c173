// The activations, on vectors of bfloat16 or float. Each is within 2^-10 of its true value, or 1.25 * 2^-8 in bfloat16,
// plus 2^-100. Each gives NaN for NaN alone. The core must round to nearest, and not saturate.
//
// They add logarithms where the formula multiplies or divides. npu2's own tanh and exp2 are off by 4% and 6%.
#pragma once

#include <steel/kernels/logarithms.hpp>

namespace steel_kernels {
namespace detail {

/// The argument of a polynomial: from -1 to 1 as `size` goes from 0 to 2 / `slope`, which is a bfloat16.
template <class T, unsigned N>
STEEL_KERNEL_INLINE Shorts<N> position(const aie::vector<T, N>& size, float slope) {
  const Sums<N> scaled = add_product(fixed_point_origin<N>(255), terms(size), all<bfloat16, N>(slope));
  return as_logs(scaled).template to_vector<int16>(0);
}

template <unsigned N>
STEEL_KERNEL_INLINE Shorts<N> squared(const Shorts<N>& x) {
  return times(x, x, 15);
}

template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> minus(const Logs<N>& a, const Shorts<N>& b) {
  return aie::mac(a, b, int16{-1});
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> negative_part(const aie::vector<T, N>& x, const aie::vector<T, N>& size) {
  return where(aie::lt(bits(x), BitsOf<T>{0}), size, aie::zeros<T, N>());
}

/// The logarithm of sigmoid(x) = e^min(x, 0) / (1 + e^-|x|). `size` is |x|, up to 76.
template <class T, unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_sigmoid(const aie::vector<T, N>& x, const aie::vector<T, N>& size) {
  // A minimax fit of the fourth root of log2(1 + e^-|x|) / 2, which is smoother than that itself.
  const Shorts<N> root = polynomial(position(magnitude(x, 9.125F), 7.0F / 32),
                                    {0.294029, -0.331249, 0.179971, -0.090171, -0.004051, 0.050450});
  return minus(log_of_exp<-1>(negative_part(x, size)), squared(squared(root)));
}

inline constexpr double gelu_linear = -1.5957691216057308 * log2_e, gelu_cubic = 0.044715 * gelu_linear;

/// The logarithm of e^-(sqrt(8 / pi) (x + 0.044715 x^3)), for x from 0 to 9.5.
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_gelu_tail(const Halves<N>& x) {
  const Split<N> square = split(add_product(no_sums<N>(), x, x));
  const Split<N> factor =
      split(add_product(Sums<N>(all<float, N>(gelu_linear)), square, split<N>(Constant{gelu_cubic})));
  return as_logs(add_product(fixed_point_origin<N>(), factor, x));
}
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_gelu_tail(const Reals<N>& x) {
  const Triple<N> own{Sums<N>(x)}, square{add_product(no_sums<N>(), own, own)};
  const Triple<N> scaled{add_product(no_sums<N>(), own, Triple<N>{Constant{gelu_cubic}})};
  const Sums<N> exponent =
      add_product(add_product(no_sums<N>(), own, Triple<N>{Constant{gelu_linear}}), scaled, square);
  return as_logs(aie::add(fixed_point_origin<N>(), exponent));
}

/// x times the factor with that logarithm, which is 1 where x is over 9.5. Elsewhere `size` is |x|.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> gated(const aie::vector<T, N>& x, const aie::vector<T, N>& size,
                                            const Logs<N>& factor) {
  // Two logarithms are raised by 127 twice.
  const Logs<N> both = aie::mac(aie::add(log_of(size), factor), aie::broadcast<int16, N>(-127), int16{log_unit});
  return where(aie::lt(bits_of<T>(9.5F), bits(x)) | is_nan(x), x, with_sign(x, power_of<T>(both)));
}

}  // namespace detail

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> relu(const aie::vector<T, N>& x) {
  // Only the NaNs with their sign set lie between minus infinity and zero, as integers.
  return where(aie::lt(bits_of<T>(-__builtin_inff()), bits(x)), x, aie::zeros<T, N>());
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> exp(const aie::vector<T, N>& x) {
  return keep_nan(x, power_of<T>(log_of_exp<1>(bounded(x, 89))));
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> sigmoid(const aie::vector<T, N>& x) {
  return keep_nan(x, power_of<T>(detail::log_of_sigmoid(x, magnitude(x, 76)), 1));
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> silu(const aie::vector<T, N>& x) {
  const aie::vector<T, N> size = magnitude(x, 76);
  return detail::gated(x, size, detail::log_of_sigmoid(x, size));
}

/// The tanh form: x sigmoid(sqrt(8 / pi) (x + 0.044715 x^3)).
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> gelu(const aie::vector<T, N>& x) {
  const aie::vector<T, N> size = magnitude(x, 9.5F);
  const Logs<N> tail = detail::log_of_gelu_tail(detail::negative_part(x, size));
  // As for the sigmoid, with a square root.
  const Shorts<N> root =
      polynomial(detail::position(magnitude(x, 4), 0.5F), {0.128571, -0.313091, 0.261418, -0.039724, -0.035728});
  return detail::gated(x, size, detail::minus(tail, detail::squared(root)));
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> tanh(const aie::vector<T, N>& x) {
  // A minimax fit of (log2(x / tanh(x)) - 1) / 2.
  const aie::vector<T, N> size = magnitude(x, 4);
  const Shorts<N> excess = polynomial(detail::position(size, 0.5F), {0.026621, 0.614975, -0.155513, -0.034607, 0.136649,
                                                                     -0.114393, -0.007306, 0.034266});
  const aie::vector<T, N> near =
      power_of<T>(detail::minus(plus(log_of(size), aie::broadcast<int16, N>(-log_unit)), excess), 1);
  return keep_nan(x, with_sign(x, where(aie::lt(bits(size), bits_of<T>(4)), near, all<T, N>(1))));
}

}  // namespace steel_kernels

// The activations, on vectors. Each is within 2^-10 of its true value plus 2^-100, and gives NaN for NaN alone.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels::formula {

inline constexpr float log2_e = 1.44269504F;

/// 2 to the `t`, for |t| < 128.5. Outside a float's range the bits, as an integer, are negative or past infinity's.
STEEL_KERNEL_INLINE Floats power_of_2(const Floats& t) {
  // The sum counts in 128ths, so its low half holds t's whole part where a bfloat16 holds its exponent.
  const Floats offset = floats(0x1.8p16F);
  const Words whole = aie::bit_and(words(~0x7f), bits(plus(t, offset)));
  const Words exponent = aie::bit_and(words(~0xffff), aie::shuffle_up(whole.cast_to<int16>(), 1).cast_to<int32>());
  const Floats fraction = minus(t, minus(from_bits(whole), offset));
  return from_bits(aie::add(bits(polynomial(fraction, 1.0F, 0.69511678F, 0.22764499F, 0.07706704F)), exponent));
}

/// 1 / (1 + 2^t), for |t| < 120.
STEEL_KERNEL_INLINE Floats falloff(const Floats& t) { return reciprocal(plus(power_of_2(t), floats(1.0F))); }

/// Zero where the sign is set.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> positive_part(const aie::vector<T, N>& x) {
  return aie::max(x.template cast_to<BitsOf<T>>(), aie::zeros<BitsOf<T>, N>()).template cast_to<T>();
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> relu(const aie::vector<T, N>& x) {
  return keep_nan(x, positive_part(x));
}

template <class T>
STEEL_KERNEL_INLINE Floats leaky_relu(const aie::vector<T, lanes>& x, const aie::vector<T, lanes>& slope) {
  const auto positive = positive_part(x);
  const auto negative = aie::sub(x.template cast_to<BitsOf<T>>(), positive.template cast_to<BitsOf<T>>());
  return times_plus(negative.template cast_to<T>(), slope, as<float>(positive));
}

STEEL_KERNEL_INLINE Floats exp(const Floats& x) {
  const Words power = bits(power_of_2(times(bounded(x, 89.0F), floats(log2_e))));
  return keep_nan(x, from_bits(aie::min(aie::max(power, words(0)), words(infinity_bits))));
}

/// exp(-|x|), in fewer steps. NaN counts as infinite.
STEEL_KERNEL_INLINE Floats decay(const Floats& x) {
  return positive_part(power_of_2(times(magnitude(x, 89.0F), floats(-log2_e))));
}

STEEL_KERNEL_INLINE Floats sigmoid(const Floats& x) {
  return keep_nan(x, falloff(times(bounded(x, 76.0F), floats(-log2_e))));
}

/// Lambert's continued fraction, which keeps its precision near zero and reaches 1 at the bound.
STEEL_KERNEL_INLINE Floats tanh(const Floats& x) {
  const Floats z = bounded(x, 4.97F), square = times(z, z);
  const Floats above = polynomial(square, 1.0F, 5.0F / 39, 2.0F / 715, 1.0F / 135135);
  const Floats below = polynomial(square, 1.0F, 6.0F / 13, 10.0F / 429, 4.0F / 19305);
  return keep_nan(x, times(times(z, above), reciprocal(below)));
}

/// x sigmoid(x), as relu(x) - |x| sigmoid(-|x|): then no factor is infinite.
STEEL_KERNEL_INLINE Floats silu(const Floats& x) {
  const Floats size = magnitude(x, 76.0F);
  return minus(relu(x), times(size, falloff(times(size, floats(log2_e)))));
}

/// The tanh form: x sigmoid(sqrt(8 / pi) (x + 0.044715 x^3)).
STEEL_KERNEL_INLINE Floats gelu(const Floats& x) {
  constexpr float slope = 1.59576912F * log2_e;
  const Floats size = magnitude(x, 9.5F);
  const Floats exponent = times(size, polynomial(times(size, size), slope, 0.044715F * slope));
  return minus(relu(x), times(size, falloff(exponent)));
}

/// For finite operands.
STEEL_KERNEL_INLINE Floats swiglu(const Floats& gate, const Floats& up) { return times(silu(gate), up); }

}  // namespace steel_kernels::formula

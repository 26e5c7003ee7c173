// Elementary functions, and conversions between fixed and floating point.
#pragma once

#include "multiply.hpp"

namespace aie {

namespace detail {

/// Evaluates `f` in float, and rounds to nearest for bfloat16.
template <Floating Out, class T, unsigned N, class F>
STEEL_AIE_INLINE vector<Out, N> evaluate(const vector<T, N>& v, F f) {
  count(&Work::arithmetic, N * sizeof(float));
  const auto result = map<float>(f, values(v));
  if constexpr (OneOf<Out, float>) {
    return vector<Out, N>(result);
  } else {
    return vector<Out, N>(nearest_bfloat16(result));
  }
}

template <class V>
STEEL_AIE_INLINE V square_root(V x) {
  for (unsigned i = 0; i < sizeof(V) / sizeof(float); ++i) x[i] = steel_aie::square_root(x[i]);
  return x;
}

/// Within 4e-6 of 2 to the x, relatively. Denormal results are zero.
template <class V>
STEEL_AIE_INLINE V power_of_2(V x) {
  using Bits = Register<uint32, sizeof(V) / 4>;
  const V bounded = x < -127.0F ? V{} - 127.0F : (x > 128.0F ? V{} + 128.0F : x);
  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  const V shifted = bounded + 0x1.8p23F;
  const V f = (bounded - (shifted - 0x1.8p23F)) * 0.69314718F;
  const V series = 1.0F + f * (1.0F + f * (0.5F + f * (1.0F / 6 + f * (1.0F / 24 + f * (1.0F / 120)))));
  const V result = V(Bits(series) + (Bits(shifted) << 23U));
  return x < -126.0F ? V{} : (x == x ? result : x);  // NOLINT(misc-redundant-expression): false for a NaN.
}

template <class V>
STEEL_AIE_INLINE V hyperbolic_tangent(V x) {
  using Bits = Register<uint32, sizeof(V) / 4>;
  const V size = V(Bits(x) & 0x7fffffffU);
  const V decay = power_of_2(size * -2.88539008F);
  // Near zero the quotient cancels, and the series does not.
  const V result = size < 0.0625F ? size - size * size * size * (1.0F / 3) : (1.0F - decay) / (1.0F + decay);
  return V(Bits(result) | (Bits(x) & 0x80000000U));
}

template <class E>
concept FloatingScalar = Floating<Scalar<E>>;

}  // namespace detail

template <detail::Floating T, unsigned N>
STEEL_AIE_INLINE vector<T, N> inv(const vector<T, N>& v) {
  return detail::evaluate<T>(v, [](auto x) STEEL_AIE_FLAT { return 1.0F / x; });
}
template <detail::Floating T, unsigned N>
STEEL_AIE_INLINE vector<T, N> invsqrt(const vector<T, N>& v) {
  return detail::evaluate<T>(v, [](auto x) STEEL_AIE_FLAT { return 1.0F / detail::square_root(x); });
}
template <detail::FloatingScalar E>
detail::Scalar<E> inv(E x) {
  return 1.0F / static_cast<float>(x);
}
template <detail::FloatingScalar E>
detail::Scalar<E> invsqrt(E x) {
  return 1.0F / steel_aie::square_root(x);
}

inline float div(float a, float b) { return a * aie::inv(b); }
template <Vector V, class B>
  requires(V::is_floating_point() && detail::Alike<V, B>)
STEEL_AIE_INLINE auto div(const V& a, const B& b) {
  return aie::mul(a, aie::inv(b));
}

#if __AIE_ARCH__ == 21
template <detail::Floating T, unsigned N>
STEEL_AIE_INLINE vector<T, N> sqrt(const vector<T, N>& v) {
  return detail::evaluate<T>(v, [](auto x) STEEL_AIE_FLAT { return detail::square_root(x); });
}
template <detail::FloatingScalar E>
detail::Scalar<E> sqrt(E x) {
  return steel_aie::square_root(x);
}
template <detail::OneOf<bfloat16> T = bfloat16, unsigned N>
STEEL_AIE_INLINE vector<T, N> exp2(const vector<float, N>& v) {
  return detail::evaluate<T>(v, [](auto x) STEEL_AIE_FLAT { return detail::power_of_2(x); });
}
template <detail::OneOf<bfloat16> T = bfloat16, unsigned N>
STEEL_AIE_INLINE vector<T, N> tanh(const vector<float, N>& v) {
  return detail::evaluate<T>(v, [](auto x) STEEL_AIE_FLAT { return detail::hyperbolic_tangent(x); });
}
#endif

/// `v` divided by 2 to the `shift`.
template <detail::Floating Out = float, class T, unsigned N>
  requires(!detail::Floating<T>)
STEEL_AIE_INLINE vector<Out, N> to_float(const vector<T, N>& v, int shift = 0) {
  using namespace detail;
  count(&Work::conversion, N * sizeof(float));
  const auto whole = convert<float>(convert<If<OneOf<T, uint32>, uint32, int32>>(values(v)));
  return accum<accfloat, N>(map<float>(Times{}, whole, splat<N>(two_to_the(-shift)))).template to_vector<Out>();
}
template <detail::Floating Out = float>
Out to_float(int value, int shift = 0) {
  return static_cast<float>(value) * detail::two_to_the(-shift);
}

/// `v` times 2 to the `shift`. bfloat16 to int16 or int32 floors; the rest round to nearest even and saturate.
template <detail::Integer Out = int32, detail::Floating T, unsigned N>
  requires(!detail::OneOf<Out, uint32>)
STEEL_AIE_INLINE vector<Out, N> to_fixed(const vector<T, N>& v, int shift = 0) {
  using namespace detail;
  count(&Work::conversion, N * sizeof(float));
  if constexpr (OneOf<T, bfloat16> && OneOf<Out, int16, int32>) {
    return vector<Out, N>(convert<Out>(floor_to_int(values(v), shift)));
  } else {
    const auto nearest = [scale = two_to_the(shift)](auto x) STEEL_AIE_FLAT {
      using V = decltype(x);
      const V scaled = x * scale;
      const V large = scaled < 0 ? V{} - 0x1p23F : V{} + 0x1p23F;
      return ((scaled < 0x1p23F) & (scaled > -0x1p23F)) != 0 ? (scaled + large) - large : scaled;
    };
    return vector<Out, N>(
        convert<Out>(clamp_lanes(floor_to_int(map<float>(nearest, values(v)), 0), lowest<Out>, highest<Out>)));
  }
}
template <detail::OneOf<int8, int16, int32> Out = int32>
Out to_fixed(float value, int shift = 0) {
  return aie::to_fixed<Out>(broadcast<float, 16>(value), shift).get(0);
}

}  // namespace aie

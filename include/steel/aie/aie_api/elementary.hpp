// Elementary functions, and conversions between fixed and floating point.
#pragma once

#include "multiply.hpp"

extern "C" float sqrtf(float) noexcept;

namespace aie {

namespace detail {

/// Evaluates `f` in float, and rounds to nearest for bfloat16.
template <Instruction Kind, Floating Out, class T, unsigned N, class F>
STEEL_AIE_INLINE vector<Out, N> evaluate(const vector<T, N>& v, F /*f*/) {
  const auto apply = [](const Raw<T, N>& x) STEEL_AIE_FLAT {
    if constexpr (OneOf<Out, float>) {
      return map<float>(F{}, values(x));
    } else {
      return nearest_bfloat16(map<float>(F{}, values(x)));
    }
  };
  return vector<Out, N>(issue<Kind, N>(apply, v.to_native()));
}

/// npu2 has an instruction for these. npu1 calls the library for them, which has a division but no square root.
template <class F>
STEEL_AIE_INLINE float evaluate_scalar(float x, F f) {
  if constexpr (aie2p) return issue<Instruction::scalar_function, 1>(f, x);
  return f(x);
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

/// npu2's `exp2`, which is linear between the powers of two, and so up to 6.15% too high.
template <class V>
STEEL_AIE_INLINE V interpolated_power(V x) {
  using Ints = decltype(x < 0);
  const V bounded = x >= -127.0F ? (x > 128.0F ? V{} + 128.0F : x) : V{} - 127.0F;
  const V result = V(__builtin_convertvector(bounded * 0x1p23F, Ints) + (127 << 23));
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
  return detail::evaluate<detail::Instruction::invert_floats, T>(v, [](auto x) STEEL_AIE_FLAT { return 1.0F / x; });
}
template <detail::Floating T, unsigned N>
STEEL_AIE_INLINE vector<T, N> invsqrt(const vector<T, N>& v) {
  return detail::evaluate<detail::Instruction::invert_floats, T>(
      v, [](auto x) STEEL_AIE_FLAT { return 1.0F / detail::square_root(x); });
}
template <detail::FloatingScalar E>
detail::Scalar<E> inv(E x) {
  return detail::evaluate_scalar(x, [](float value) { return 1.0F / value; });
}
template <detail::FloatingScalar E>
detail::Scalar<E> invsqrt(E x) {
  // The call of `sqrtf` shows, so that steel refuses the kernel as npu1's linker would.
  if constexpr (!detail::aie2p && !detail::versal && detail::OneOf<detail::Scalar<E>, float>) return 1.0F / ::sqrtf(x);
  return detail::evaluate_scalar(x, [](float value) { return 1.0F / steel_aie::square_root(value); });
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
  return detail::evaluate<detail::Instruction::invert_floats, T>(
      v, [](auto x) STEEL_AIE_FLAT { return detail::square_root(x); });
}
template <detail::FloatingScalar E>
detail::Scalar<E> sqrt(E x) {
  return detail::evaluate_scalar(x, [](float value) { return steel_aie::square_root(value); });
}
template <detail::OneOf<bfloat16> T = bfloat16, unsigned N>
STEEL_AIE_INLINE vector<T, N> exp2(const vector<float, N>& v) {
  return detail::evaluate<detail::Instruction::transcendental, T>(
      v, [](auto x) STEEL_AIE_FLAT { return detail::interpolated_power(x); });
}
template <detail::OneOf<bfloat16> T = bfloat16, unsigned N>
STEEL_AIE_INLINE vector<T, N> tanh(const vector<float, N>& v) {
  return detail::evaluate<detail::Instruction::transcendental, T>(
      v, [](auto x) STEEL_AIE_FLAT { return detail::hyperbolic_tangent(x); });
}
#endif

/// `v` divided by 2 to the `shift`.
template <detail::Floating Out = float, class T, unsigned N>
  requires(!detail::Floating<T>)
STEEL_AIE_INLINE vector<Out, N> to_float(const vector<T, N>& v, int shift = 0) {
  using namespace detail;
  const auto scale = [](const Raw<T, N>& x, int by) STEEL_AIE_FLAT {
    const auto whole = convert<float>(convert<If<OneOf<T, uint32>, uint32, int32>>(values(x)));
    return map<float>(Times{}, whole, splat<N>(two_to_the(-by)));
  };
  // A core converts the two halves of a word apart.
  const accum<accfloat, N> floats(
      issue<Instruction::to_float, (sizeof(T) == 4 ? 2 : 1) * N>(scale, v.to_native(), shift));
  return floats.template to_vector<Out>();
}
template <detail::Floating Out = float>
Out to_float(int value, int shift = 0) {
  const auto scale = [](int whole, int by) { return static_cast<float>(whole) * detail::two_to_the(-by); };
  if constexpr (detail::aie2p) return detail::issue<detail::Instruction::scalar_function, 1>(scale, value, shift);
  return aie::to_float<float>(broadcast<int32, 16>(value), shift).get(0);
}

/// `v` times 2 to the `shift`. bfloat16 to int16 or int32 floors; the rest round to nearest even and saturate.
template <detail::Integer Out = int32, detail::Floating T, unsigned N>
  requires(!detail::OneOf<Out, uint32>)
STEEL_AIE_INLINE vector<Out, N> to_fixed(const vector<T, N>& v, int shift = 0) {
  using namespace detail;
  if constexpr (OneOf<T, bfloat16> && OneOf<Out, int32>) {
    return vector<Out, N>(floor_bfloat16(v.lanes, shift));
  } else if constexpr (OneOf<T, bfloat16> && OneOf<Out, int16>) {
    return moved<Out>(permute<N, Transposed<N, 2>>(view<int16>(floor_bfloat16(v.lanes, shift))));
  } else {
    const auto round = [](const Raw<T, N>& all, int by) STEEL_AIE_FLAT {
      const auto nearest = [scale = two_to_the(by)](auto x) STEEL_AIE_FLAT {
        using V = decltype(x);
        const V scaled = x * scale;
        const V large = scaled < 0 ? V{} - 0x1p23F : V{} + 0x1p23F;
        return ((scaled < 0x1p23F) & (scaled > -0x1p23F)) != 0 ? (scaled + large) - large : scaled;
      };
      return convert<Out>(clamp_lanes(floor_to_int(map<float>(nearest, values(all)), 0), lowest<Out>, highest<Out>));
    };
    return vector<Out, N>(issue<Instruction::to_fixed, (sizeof(Out) == 4 ? 3 : 1) * N>(round, v.to_native(), shift));
  }
}
template <detail::OneOf<int8, int16, int32> Out = int32>
Out to_fixed(float value, int shift = 0) {
  return aie::to_fixed<Out>(broadcast<float, 16>(value), shift).get(0);
}

}  // namespace aie

// The operations of array functions, on vectors. A truth value is the word 0 or 1.
#pragma once

#include <steel/kernels/conversions.hpp>
#include <steel/kernels/fused_math.hpp>

namespace steel_kernels::fused {

/// Toward zero. It saturates, and NaN gives 0.
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> truncated(const Reals<N>& x) {
  const Reals<N> size = magnitude(x, 0x1.fffffep30F);
  const Words<N> nearest = aie::to_fixed<int32>(size, 0);
  const Words<N> whole =
      aie::sub(nearest, aie::select(int32{0}, int32{1}, aie::lt(bits(size), bits(aie::to_float(nearest, 0)))));
  const auto negative = aie::lt(bits(x), int32{0});
  const Words<N> limit =
      aie::select(aie::select(size_bits<float>, bits_of<float>(-0.0F), negative), int32{0}, is_nan(x));
  return aie::select(limit, aie::select(whole, aie::sub(int32{0}, whole), negative),
                     aie::lt(size_of(x), bits_of<float>(0x1p31F)));
}

/// To the nearest whole number, with ties to even. From 2^23 on, floats are whole.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> nearest(const Reals<N>& x) {
  const Sums<N> origin(all<float, N>(0x1p23F));
  const Reals<N> size = reals(aie::sub(aie::add(origin, from_bits(size_of(x))), origin));
  return where(aie::lt(size_of(x), bits_of<float>(0x1p23F)), with_sign(x, size), x);
}

/// Of an angle in 2^-32 of a turn, within 2^-12. It is exact at whole quarters of a turn.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> sine_of(const Words<N>& angle) {
  // The quarters from -2 to 2, folded to those from -1 to 1.
  const Shorts<N> wide = aie::accum<acc32, N>(angle).template to_vector<int16>(16);
  const Shorts<N> x = aie::select(aie::sub(int16{-32768}, wide), wide,
                                  aie::lt(plus(wide, log_unit).template cast_to<uint16>(), uint16{2 * log_unit}));
  const Shorts<N> square = times(x, x, fraction_bits);
  const Shorts<N> bulge =
      times(aie::sub(int16{log_unit}, square), polynomial(square, {0.570791, -0.075101, 0.004333}), fraction_bits);
  const Sums<N> whole = whole_to_sums(aie::add(x, times(x, bulge, 15)));
  return reals(add_product(no_sums<N>(), split(whole), all<bfloat16, N>(0x1p-14F)));
}

// Order. Only integers are compared.

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> select(const Words<N>& truth, const aie::vector<T, N>& a,
                                             const aie::vector<T, N>& b) {
  return where(aie::lt(int32{0}, truth), a, b);
}

/// Integers in the order of the numbers, with both zeros as 0.
template <class T, unsigned N>
STEEL_KERNEL_INLINE Words<N> rank(const aie::vector<T, N>& x) {
  if constexpr (is_real<T>) return aie::select(size_of(x), aie::sub(int32{0}, size_of(x)), aie::lt(bits(x), int32{0}));
  return bits(x);
}
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> unless_nan(const aie::vector<T, N>& a, const aie::vector<T, N>& b,
                                            const aie::mask<N>& truth) {
  if constexpr (is_real<T>) return truth & ~aie::lt(infinity, aie::max(size_of(a), size_of(b)));
  return truth;
}

#define STEEL_UNARY(name, ...) inline constexpr auto name = [](const auto& x) STEEL_KERNEL_FLAT { return __VA_ARGS__; };
#define STEEL_BINARY(name, ...) \
  inline constexpr auto name = [](const auto& a, const auto& b) STEEL_KERNEL_FLAT { return __VA_ARGS__; };
#define STEEL_COMPARISON(name, ...) STEEL_BINARY(name, aie::select(int32{0}, int32{1}, __VA_ARGS__))
STEEL_UNARY(exp, steel_kernels::exp(x))
STEEL_UNARY(tanh, steel_kernels::tanh(x))
STEEL_UNARY(relu, steel_kernels::relu(x))
STEEL_UNARY(sigmoid, steel_kernels::sigmoid(x))
STEEL_UNARY(silu, steel_kernels::silu(x))
STEEL_UNARY(gelu, steel_kernels::gelu(x))
STEEL_UNARY(rsqrt, inverse_root(x))
STEEL_UNARY(round, nearest(x))
STEEL_UNARY(sine, sine_of(x))
STEEL_UNARY(to_float, aie::to_float(x, 0))
STEEL_UNARY(to_int, truncated(x))
STEEL_BINARY(add, aie::add(a, b))
STEEL_BINARY(subtract, aie::sub(a, b))
STEEL_BINARY(multiply, aie::mul(a, b).template to_vector<int32>())
STEEL_BINARY(bit_and, aie::bit_and(a, b))
STEEL_BINARY(bit_or, aie::bit_or(a, b))
STEEL_BINARY(minimum, where(unless_nan(a, b, aie::lt(rank(b), rank(a))), b, a))
STEEL_BINARY(maximum, where(unless_nan(a, b, aie::lt(rank(a), rank(b))), b, a))
STEEL_COMPARISON(less, unless_nan(a, b, aie::lt(rank(a), rank(b))))
STEEL_COMPARISON(less_equal, unless_nan(a, b, aie::le(rank(a), rank(b))))
STEEL_COMPARISON(equal, unless_nan(a, b, aie::eq(rank(a), rank(b))))
STEEL_COMPARISON(not_equal, ~unless_nan(a, b, aie::eq(rank(a), rank(b))))
#undef STEEL_COMPARISON
#undef STEEL_BINARY
#undef STEEL_UNARY

// Totals of a row, which is added a vector at a time.

template <class T, unsigned N>
struct Sum {
  STEEL_KERNEL_INLINE void add(const aie::vector<T, N>& x) { sums = aie::add(sums, x); }
  [[nodiscard]] STEEL_KERNEL_INLINE aie::vector<T, N> spread() const {
    return aie::broadcast<T, N>(aie::reduce_add(sums));
  }

  aie::vector<T, N> sums = words<N>(is_real<T> ? bits_of<float>(-0.0F) : 0).template cast_to<T>();
};

/// The largest float has the highest bits, as an integer, unless all are negative: then it has the lowest. A NaN
/// counts as the largest, whatever its sign.
template <class T, unsigned N>
struct Max {
  STEEL_KERNEL_INLINE void add(const aie::vector<T, N>& x) {
    Words<N> pattern = bits(x);
    if constexpr (is_real<T>) pattern = aie::select(pattern, size_of(x), is_nan(x));
    highest = aie::max(highest, pattern);
    lowest = aie::min(lowest, pattern);
  }
  [[nodiscard]] STEEL_KERNEL_INLINE aie::vector<T, N> spread() const {
    const int32 high = aie::reduce_max(highest), low = aie::reduce_min(lowest);
    return words<N>(is_real<T> && high < 0 ? low : high).template cast_to<T>();
  }

  Words<N> highest = words<N>(-0x7fffffff - 1), lowest = words<N>(0x7fffffff);
};

}  // namespace steel_kernels::fused

// Products, quotients and roots of floats over their whole range, for the kernels of array expressions.
#pragma once

#include <steel/kernels/functions.hpp>

namespace steel_kernels::fused {

inline constexpr int32 infinity = infinity_bits<float>;

template <unsigned N>
STEEL_KERNEL_INLINE Words<N> words(int32 value) {
  return aie::broadcast<int32, N>(value);
}

template <unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> is_zero(const Reals<N>& x) {
  return aie::lt(size_of(x), int32{1});
}
template <unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> is_unbounded(const Reals<N>& x) {
  return aie::lt(infinity - 1, size_of(x));
}
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> sign_of_product(const Reals<N>& a, const Reals<N>& b) {
  return aie::bit_and(bits_of<float>(-0.0F), aie::bit_xor(bits(a), bits(b)));
}

template <unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> is_denormal(const Reals<N>& x) {
  return aie::lt(size_of(x), int32{1 << 23});
}
/// |x|, but a denormal is raised by 2^126.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> normalized(const Reals<N>& x) {
  const Reals<N> raised = aie::sub(from_bits(aie::bit_or(bits_of<float>(1), size_of(x))), all<float, N>(1));
  return where(is_denormal(x), raised, from_bits(size_of(x)));
}

/// The product or quotient whose size is `finite` unless an operand is special. `grows` and `shrinks` say where one
/// makes it infinite or zero; both together make it NaN.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> with_specials(const Reals<N>& a, const Reals<N>& b, Words<N> finite,
                                           const aie::mask<N>& grows, const aie::mask<N>& shrinks) {
  finite = aie::select(aie::select(finite, int32{0}, shrinks), infinity, grows);
  return from_bits(aie::bit_or(aie::select(finite, int32{0x7fc00000}, (grows & shrinks) | is_nan(a) | is_nan(b)),
                               sign_of_product(a, b)));
}

template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> inverse_root(const Reals<N>& x) {
  const auto denormal = is_denormal(x);
  const Words<N> log = aie::vector_cast<int32>(log_of(normalized(x)));
  const Words<N> doubled = aie::sub(aie::select(3 * log_of_one, 3 * log_of_one + 126 * log_unit, denormal), log);
  const Logs<N> halved(aie::accum<acc64, N>(doubled).template to_vector<int32>(1));
  const auto negative = aie::lt(bits(x), int32{0}) & ~is_zero(x);
  return with_specials(x, all<float, N>(1), bits(power_of<float>(halved)), is_zero(x) | negative,
                       is_unbounded(x) | negative);
}

/// |x| as a float from 1 to 2, and a power of two. Denormals too, but not zero, infinity or NaN.
template <unsigned N>
struct Scientific {
  Reals<N> digits;
  Words<N> exponent;

  STEEL_KERNEL_INLINE explicit Scientific(const Reals<N>& x) {
    const Words<N> size = bits(normalized(x)), power = aie::bit_and(infinity, size);
    digits = from_bits(aie::bit_or(bits_of<float>(1), aie::sub(size, power)));
    exponent = aie::sub(aie::downshift(power, 23), aie::select(int32{127}, int32{127 + 126}, is_denormal(x)));
  }
};

/// The bits of positive `digits` times 2 to the `exponent`: infinity above a float's range, and zero below it.
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> scaled(const Reals<N>& digits, const Words<N>& exponent) {
  const Words<N> power = aie::bit_and(infinity, bits(digits)), biased = aie::add(aie::downshift(power, 23), exponent);
  const Words<N> normal =
      aie::add(aie::sub(bits(digits), power), aie::upshift(aie::clamp(biased, int32{0}, int32{255}), 23));
  return aie::select(aie::min(normal, infinity), int32{0}, aie::lt(biased, int32{1}));
}

/// 1 / x, for 2^-126 < |x| < 2^126, within 2^-14. It is exact for a power of two.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> reciprocal(const Reals<N>& x) {
  const Reals<N> size = from_bits(size_of(x));
  // One step of Newton's on the logarithms' guess.
  const Halves<N> guess = power_of<bfloat16>(aie::sub(Logs<N>(words<N>(2 * log_of_one)), log_of(size)));
  const Halves<N> negated = from_bits(aie::bit_xor(bits_of<bfloat16>(-0.0F), bits(guess)));
  const Halves<N> error = rounded(add_product(Sums<N>(all<float, N>(1)), terms(size), negated));
  return with_sign(x, reals(add_product(Sums<N>(guess), guess, error)));
}

/// The sizes that `plain_product` has seen. It is right unless a factor is huge, tiny or not finite, or the product is
/// tiny.
template <unsigned N>
class Range {
 public:
  STEEL_KERNEL_INLINE void note(const Reals<N>& x) {
    most_ = aie::max(most_, size_of(x));
    note_least(x);
  }
  STEEL_KERNEL_INLINE void note_least(const Reals<N>& x) {
    // Less one, zero has the highest bits.
    least_ = aie::min(least_, aie::sub(size_of(x), int32{1}).template cast_to<uint32>());
  }
  [[nodiscard]] STEEL_KERNEL_INLINE aie::mask<N> exceeded() const {
    return aie::lt(bits_of<float>(0x1p62F), most_) | aie::lt(least_, uint32{bits_of<float>(0x1p-108F)});
  }

 private:
  Words<N> most_ = aie::zeros<int32, N>();
  aie::vector<uint32, N> least_ = aie::broadcast<uint32, N>(~0U);
};

template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> plain_product(Range<N>& range, const Reals<N>& a, const Reals<N>& b) {
  range.note(a);
  range.note(b);
  const Reals<N> product = times(a, b);
  range.note_least(product);
  return from_bits(aie::bit_or(size_of(product), sign_of_product(a, b)));  // a zero has lost its sign
}

/// That of zero is too large a factor.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> plain_reciprocal(Range<N>& range, const Reals<N>& x) {
  range.note(x);
  return reciprocal(x);
}

/// `digits`, or those of `x` if it is about to overflow and `other` has the digits 1. So the largest float times 1
/// stays finite.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> unless_passed(const Reals<N>& digits, const Scientific<N>& x, const Scientific<N>& other) {
  return where(aie::lt(bits(other.digits), bits_of<float>(1) + 1) & aie::lt(int32{126}, x.exponent), x.digits, digits);
}

// For any operands. Where the plain ones suffice, these give the same bits.

template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> careful_product(const Reals<N>& a, const Reals<N>& b) {
  const Scientific<N> x{a}, y{b};
  const Reals<N> digits = unless_passed(unless_passed(times(x.digits, y.digits), x, y), y, x);
  return with_specials(a, b, scaled(digits, aie::add(x.exponent, y.exponent)), is_unbounded(a) | is_unbounded(b),
                       is_zero(a) | is_zero(b));
}

/// `divide` need only take numbers from 1 to 2.
template <unsigned N, class Divide>
STEEL_KERNEL_INLINE Reals<N> careful_quotient(const Reals<N>& a, const Reals<N>& b, Divide divide) {
  const Scientific<N> x{a}, y{b};
  const Reals<N> digits = unless_passed(divide(x.digits, y.digits), x, y);
  return with_specials(a, b, scaled(digits, aie::sub(x.exponent, y.exponent)), is_unbounded(a) | is_zero(b),
                       is_zero(a) | is_unbounded(b));
}

}  // namespace steel_kernels::fused

// Products of reals. A core multiplies only bfloat16, exactly, into float sums; its product of floats is an emulation
// that takes over 40 cycles. So a float is split into two bfloat16 terms, which hold 16 of its bits.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

/// Two bfloat16 numbers in each lane. An instruction of npu1's takes both, for 16 lanes, from the halves of a register.
template <unsigned N>
struct Pairs {
  STEEL_KERNEL_INLINE Pairs(const Halves<N>& first, const Halves<N>& second) {
    if constexpr (npu_generation != 1 || N == 16) {
      both = aie::concat(first, second);
    } else {
      const auto zipped = aie::interleave_zip(first, second, 16);
      both = aie::concat(zipped.first, zipped.second);
    }
  }

  Halves<2 * N> both;
};

/// `sums` plus both products in each lane.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_products(Sums<N> sums, const Pairs<N>& a, const Pairs<N>& b) {
#if __AIE_ARCH__ == 20
  unroll<N / 16>([&](int i) STEEL_KERNEL_FLAT {
    sums.insert(i, Sums<16>(::mac_elem_16_2(a.both.template extract<32>(i), b.both.template extract<32>(i),
                                            sums.template extract<16>(i))));
  });
#else
  unroll<2>([&](int i) STEEL_KERNEL_FLAT {
    sums = aie::mac(sums, a.both.template extract<N>(i), b.both.template extract<N>(i));
  });
#endif
  return sums;
}

template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> no_sums() {
  return aie::zeros<accfloat, N>();
}

template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_product(const Sums<N>& sums, const Halves<N>& a, const Halves<N>& b) {
  if constexpr (npu_generation == 1 && N > 16) {
    return add_products<N>(sums, {a, aie::zeros<bfloat16, N>()}, {b, aie::zeros<bfloat16, N>()});
  } else {
    return aie::mac(sums, a, b);
  }
}

/// The same, with fewer moves between registers on npu1. There, a lane of `a` that is not finite spoils one other.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_finite_product(const Sums<N>& sums, const Halves<N>& a, const Halves<N>& b) {
#if __AIE_ARCH__ == 20
  static_assert(N == 32);
  const auto half = [&](int which, uint32 lanes) STEEL_KERNEL_FLAT {
    return Sums<16>(::mac_elem_16_2(a, where(aie::mask<32>::from_uint32(lanes), b, aie::zeros<bfloat16, 32>()),
                                    sums.template extract<16>(which)));
  };
  return aie::concat(half(0, 0x0000ffff), half(1, 0xffff0000));
#else
  return aie::mac(sums, a, b);
#endif
}

/// Adds the products of two whole registers, in any lanes: npu1 has half as many sums.
template <class Tag, unsigned Width, class T, unsigned N>
STEEL_KERNEL_INLINE aie::accum<Tag, Width> add_dot(const aie::accum<Tag, Width>& sums, const aie::vector<T, N>& a,
                                                   const aie::vector<T, N>& b) {
#if __AIE_ARCH__ == 20
  if constexpr (Width != N) return ::mac_elem_16_2(a, b, sums);
#endif
  if constexpr (Width == N) return aie::mac(sums, a, b);
}

/// A float, to within 2^-16, as the sum of two terms. That of an infinite one is NaN.
template <unsigned N>
struct Split {
  Halves<N> high, low;
};

/// `x` less its rounded value `high`, which is exact.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> rest_of(const Sums<N>& x, const Halves<N>& high) {
  if constexpr (npu_generation == 1) {
    return aie::sub(x, Sums<N>(high));
  } else {
    return aie::mac(x, high, all<bfloat16, N>(-1.0F));
  }
}

template <unsigned N>
STEEL_KERNEL_INLINE Split<N> split(const Sums<N>& x) {
  const Halves<N> high = rounded(x);
  return {high, rounded(rest_of(x, high))};
}

/// `split`, by `add_finite_product`.
template <unsigned N>
STEEL_KERNEL_INLINE Split<N> split_finite(const Sums<N>& x) {
  const Halves<N> high = rounded(x);
  return {high, rounded(add_finite_product(x, high, all<bfloat16, N>(-1)))};
}

/// A vector as the terms that products take: one for bfloat16, and two for float.
template <unsigned N>
STEEL_KERNEL_INLINE Halves<N> terms(const Halves<N>& x) {
  return x;
}
template <unsigned N>
STEEL_KERNEL_INLINE Split<N> terms(const Reals<N>& x) {
  return split(Sums<N>(x));
}

/// The bfloat16 nearest to a constant.
constexpr float nearest_half(double value) {
  return __builtin_bit_cast(float, (__builtin_bit_cast(uint32, static_cast<float>(value)) + 0x8000) & 0xffff0000);
}

/// A constant, as its first terms.
struct Constant {
  constexpr explicit Constant(double value)
      : high(nearest_half(value)), low(nearest_half(value - high)), lowest(nearest_half(value - high - low)) {}

  float high, low, lowest;
};

template <unsigned N>
STEEL_KERNEL_INLINE Split<N> split(Constant value) {
  return {all<bfloat16, N>(value.high), all<bfloat16, N>(value.low)};
}

template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_product(const Sums<N>& sums, const Halves<N>& a, const Split<N>& b) {
  return add_products<N>(sums, {a, a}, {b.high, b.low});
}
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_product(const Sums<N>& sums, const Split<N>& a, const Halves<N>& b) {
  return add_products<N>(sums, {a.high, a.low}, {b, b});
}
/// The order of the factors makes no difference. The product of the low terms is too small to count, but is free on
/// npu1.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_product(const Sums<N>& sums, const Split<N>& a, const Split<N>& b) {
  const Sums<N> crossed = add_products<N>(sums, {a.high, a.low}, {b.low, b.high});
  if constexpr (npu_generation == 1) return add_products<N>(crossed, {a.high, a.low}, {b.high, b.low});
  return add_product(crossed, a.high, b.high);
}

/// A float, exactly, for the few products whose error is much enlarged later.
template <unsigned N>
struct Triple {
  Halves<N> high, low, lowest;

  STEEL_KERNEL_INLINE explicit Triple(Constant x)
      : high(all<bfloat16, N>(x.high)), low(all<bfloat16, N>(x.low)), lowest(all<bfloat16, N>(x.lowest)) {}
  STEEL_KERNEL_INLINE explicit Triple(const Sums<N>& x) : high(rounded(x)) {
    const Split<N> rest = split(rest_of(x, high));
    low = rest.high;
    lowest = rest.low;
  }
};

/// Within 2^-22.
template <unsigned N>
STEEL_KERNEL_INLINE Sums<N> add_product(Sums<N> sums, const Triple<N>& a, const Triple<N>& b) {
  sums = add_product(sums, a.high, Split<N>{b.high, b.low});
  sums = add_product(sums, a.low, Split<N>{b.high, b.low});
  return add_products<N>(sums, {a.high, a.lowest}, {b.lowest, b.high});
}

/// Of finite floats, within 2^-15.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> times(const Reals<N>& a, const Reals<N>& b) {
  return reals(add_product(no_sums<N>(), terms(a), terms(b)));
}

/// The same for scalars, in the scalar unit's integers: a dozen cycles, where the library takes over a hundred. It is
/// within 2^-14. A factor or a result under 2^-126 counts as zero, and the result must not overflow.
constexpr float times(float a, float b) {
  const auto x = __builtin_bit_cast(uint32, a), y = __builtin_bit_cast(uint32, b);
  const auto digits = [](uint32 of) { return (of >> 8 & 0x7fff) | 0x8000; };
  const auto power = [](uint32 of) { return of & 0x7f800000; };
  const uint32 product = digits(x) * digits(y);
  // The leading digit adds one to the exponent, and from 2 on the digits add another.
  const auto exponent = static_cast<int32>(power(x) - 0x40000000 + power(y));
  const uint32 carry = product >> 31, size = exponent + (carry << 23) + (product >> 7 >> carry);
  return __builtin_bit_cast(float, power(x) == 0 || power(y) == 0 || exponent < 0 ? 0 : size | ((x ^ y) & 0x80000000));
}

}  // namespace steel_kernels

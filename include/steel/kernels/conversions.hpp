// From one element type to another.
#pragma once

#include <steel/kernels/products.hpp>

namespace steel_kernels {

/// The floats around this one are the integers, so their bits count by one.
inline constexpr float integer_origin = 0x1.8p23F;

/// Of integers of up to 16 bits.
template <class From, unsigned N>
STEEL_KERNEL_INLINE Sums<N> whole_to_sums(const aie::vector<From, N>& x) {
  const Sums<N> origin(all<float, N>(integer_origin));
  return aie::sub(aie::add(aie::accum<acc32, N>(x), origin.template cast_to<acc32>()).template cast_to<accfloat>(),
                  origin);
}

template <class To, class From, unsigned N>
STEEL_KERNEL_INLINE aie::vector<To, N> converted(const aie::vector<From, N>& x) {
  if constexpr (is_real<From> == is_real<To>) {
    return as<To>(x);
  } else if constexpr (is_real<To>) {
    return whole_to_sums(x).template to_vector<To>();
  } else {
    const Sums<N> origin(all<float, N>(integer_origin)), raised = aie::add(Sums<N>(bounded(x, 0x1p16F)), origin);
    return aie::sub(raised.template cast_to<acc32>(), origin.template cast_to<acc32>()).template to_vector<To>();
  }
}

template <class From, class To, int N>
void convert(const From* __restrict x, To* __restrict y) {
  const Overflow mode{aie::saturation_mode::saturate};
  transform<register_lanes, is_real<From> == is_real<To> ? 1 : 2>(
      exactly<N>, [](const auto& v) STEEL_KERNEL_FLAT { return converted<To>(v); }, y, x);
}

/// The 32 halves of 16 bytes, low half first, each less 8.
STEEL_KERNEL_INLINE Halves<32> nibbles_less_8(const aie::vector<uint8, 16>& packed) {
  // The bfloat16 numbers from 128 on are the integers, and 0x43 is their high byte.
  const auto zipped = aie::interleave_zip(aie::unpack(packed.cast_to<uint4>()), aie::broadcast<uint8, 32>(0x43), 1);
  const Halves<32> raised = aie::concat(zipped.first.cast_to<bfloat16>(), zipped.second.cast_to<bfloat16>());
  return rounded(add_finite_product(Sums<32>(all<float, 32>(-136)), raised, all<bfloat16, 32>(1)));
}

/// IEEE halves as floats.
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> from_ieee_halves(const aie::vector<uint16, N>& halves) {
  const aie::accum<acc32, N> wide(aie::bit_and(uint16{0x7fff}, halves), 13);
  const Words<N> size = wide.template to_vector<int32>();
  const Words<N> sign = aie::accum<acc32, N>(aie::bit_and(uint16{0x8000}, halves), 16).template to_vector<int32>();
  // A denormal is what its digits add to the least normal half.
  const Sums<N> least(all<float, N>(0x1p-14F));
  const Words<N> denormal =
      bits(reals(aie::sub(aie::add(wide, least.template cast_to<acc32>()).template cast_to<accfloat>(), least)));
  const Words<N> normal =
      aie::add(size, aie::select(int32{112 << 23}, int32{224 << 23}, aie::lt(int32{0x7bff << 13}, size)));
  return from_bits(aie::bit_or(sign, aie::select(normal, denormal, aie::lt(size, int32{1 << 23}))));
}

/// The same, rounded to bfloat16. Its numbers stay 16 bits wide, so it takes half as long.
template <unsigned N>
STEEL_KERNEL_INLINE Halves<N> ieee_halves_rounded(const aie::vector<uint16, N>& halves) {
  const Shorts<N> all_bits = halves.template cast_to<int16>(), size = aie::bit_and(int16{0x7fff}, all_bits);
  const aie::accum<acc32, N> wide(size);
  // The last place of a float just over one half is worth as much as that of a denormal half.
  const Sums<N> origin(all<float, N>(0.5F));
  const Shorts<N> denormal =
      bits(rounded(aie::sub(aie::add(wide, origin.template cast_to<acc32>()).template cast_to<accfloat>(), origin)));
  const Shorts<N> normal = aie::add(wide.template to_vector<int16>(3), int16{112 << 7});
  const Shorts<N> special = aie::add(aie::min(size, int16{0x7c01}), int16{0x7f80 - 0x7c00});
  const Shorts<N> own =
      aie::select(aie::select(normal, denormal, aie::lt(size, int16{0x400})), special, aie::lt(int16{0x7bff}, size));
  return from_bits(aie::bit_or(own, aie::sub(all_bits, size)));
}

/// From floats to IEEE halves, to nearest even. The core must round so.
template <unsigned N>
STEEL_KERNEL_INLINE aie::vector<uint16, N> to_ieee_halves(const Reals<N>& x) {
  constexpr int32 least = bits_of<float>(0x1p-14F), rebias = 112 << 23, overflows = bits_of<float>(65536.0F);
  const Words<N> size = aie::select(aie::min(size_of(x), overflows), overflows + (1 << 22), is_nan(x));
  // The last place of a float just over one half is worth as much as that of a denormal half.
  const Words<N> denormal = aie::sub(bits(aie::add(from_bits(size), all<float, N>(0.5F))), bits_of<float>(0.5F));
  const Words<N> wide = aie::select(aie::sub(size, rebias), aie::upshift(denormal, 13), aie::lt(size, least));
  const auto narrow = aie::accum<acc32, N>(wide).template to_vector<int16>(13).template cast_to<uint16>();
  return aie::select(narrow, aie::bit_or(uint16{0x8000}, narrow), aie::lt(bits(x), int32{0}));
}

/// Two values a byte, the earlier in the low half; each is its 4 bits less 8, times its group's scale.
template <class T, int N, int Group>
void dequantize(const uint8* __restrict packed, const T* __restrict scales, T* __restrict y) {
  repeat(exactly<N / Group>, [&]() STEEL_KERNEL_FLAT {
    const Halves<32> scale = aie::broadcast<T, 32>(*scales++);
    repeat(exactly<Group / 32>, [&]() STEEL_KERNEL_FLAT {
      aie::store_v(y, rounded(aie::mul(nibbles_less_8(aie::load_v<16>(packed)), scale)));
      packed += 16;
      y += 32;
    });
  });
}

}  // namespace steel_kernels

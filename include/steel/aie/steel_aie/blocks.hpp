// Block floating point: eight signed bytes m share an exponent e, and stand for m times 2 to the (e - 133).
#pragma once

#include "matrix.hpp"

namespace steel_aie {

inline constexpr unsigned block_size = 8;

/// Each lane carries its block's exponent.
template <unsigned N>
struct Blocks {
  Lanes<int8, N> mantissas;
  Lanes<uint8, N> exponents;
};

template <unsigned Bit>
struct Partner {
  constexpr unsigned operator()(unsigned i) const { return i ^ Bit; }
};

/// The same in whole words, as the host works on them.
template <unsigned N>
struct WideBlocks {
  Lanes<int32, N> mantissas, exponents;
};

/// Takes the largest exponent of each block, whose lanes are `Apart` from each other. Mantissas round by the core's
/// mode and stop at the ends of a byte.
template <unsigned Apart, unsigned N>
STEEL_AIE_INLINE WideBlocks<N> quantize(const Lanes<float, N>& x) {
  const auto larger = [](auto a, auto b) STEEL_AIE_FLAT { return a > b ? a : b; };
  auto shared = map<int32>([](auto bits) STEEL_AIE_FLAT { return bits & 0x7f800000; }, view<int32>(x));
  shared = map<int32>(larger, shared, permute<N, Partner<Apart>>(shared));
  shared = map<int32>(larger, shared, permute<N, Partner<2 * Apart>>(shared));
  shared = map<int32>(larger, shared, permute<N, Partner<4 * Apart>>(shared));
  shared = clamp_lanes(map<int32>([](auto bits) STEEL_AIE_FLAT { return bits >> 23; }, shared), 1, 254);
  const auto scale = [](auto v, auto exponent) STEEL_AIE_FLAT {
    using V = decltype(v);
    const V scaled = v * V((255 - exponent) << 23) * 0x1p5F, most = V{} + 127.0F, least = V{} - 128.0F;
    const V below = scaled < most ? scaled : most;
    return below > least ? below : least;
  };
  const auto exact = map<float>(scale, x, shared);
  if (static_cast<unsigned>(rounding) == rnd_conv_even) [[likely]] {
    // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
    const auto nearest = [](auto v) STEEL_AIE_FLAT { return decltype(v < 0)(v + 0x1.8p23F) - 0x4b400000; };
    return {map<int32>(nearest, exact), shared};
  }
  // With 16 bits of fraction, the last of which tells whether anything lies below it.
  const auto fixed = [](auto v) STEEL_AIE_FLAT {
    const auto half = __builtin_convertvector(v * 0x1p15F, decltype(v < 0));
    const auto back = __builtin_convertvector(half, decltype(v)) * 0x1p-15F;
    return half + half + (v < back) - (v > back);
  };
  return {shift_down(map<int32>(fixed, exact), 16), shared};
}

template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> decode_blocks(const WideBlocks<N>& blocks) {
  const auto value = [](auto mantissa, auto exponent)
                         STEEL_AIE_FLAT { return mantissa * 0x1p-6F * decltype(mantissa)(exponent << 23); };
  return map<float>(value, convert<float>(blocks.mantissas), blocks.exponents);
}

template <unsigned N>
STEEL_AIE_INLINE Blocks<N> encode_blocks(const Lanes<float, N>& x) {
  const auto encode = [](const auto& floats) STEEL_AIE_FLAT {
    const WideBlocks<N> wide = quantize<1>(floats);
    return Blocks<N>{convert<int8>(wide.mantissas), convert<uint8>(wide.exponents)};
  };
  return issue<Instruction::to_blocks, N>(encode, x);
}
template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> decode_blocks(const Blocks<N>& blocks) {
  const auto decode = [](const Blocks<N>& x) STEEL_AIE_FLAT {
    return decode_blocks(WideBlocks<N>{convert<int32>(x.mantissas), convert<int32>(x.exponents)});
  };
  return issue<Instruction::from_blocks, N>(decode, blocks);
}

/// Of floats that are exact in bfloat16.
template <unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> high_halves(const Lanes<float, N>& x) {
  return convert<uint16>(map<uint32>([](auto bits) STEEL_AIE_FLAT { return bits >> 16U; }, view<uint32>(x)));
}

/// `x`, as it comes back from blocks, in any mode.
template <unsigned Apart, unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> any_round_trip(const Lanes<uint16, N>& x) {
  return high_halves(decode_blocks(quantize<Apart>(from_bfloat16(x))));
}

/// The same, to nearest even, with only the bits that are `kept`. It works on both bfloat16 of a word, and never widens
/// a register.
template <unsigned Apart, unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> round_trip(const Lanes<uint16, N>& x, uint32 kept = ~0U) {
  const auto larger = [](auto a, auto b) STEEL_AIE_FLAT { return a > b ? a : b; };
  auto shared = map<int16>([](auto bits) STEEL_AIE_FLAT { return bits & 0x7f80; }, view<int16>(x));
  const auto share = [&]<unsigned Bit>() STEEL_AIE_FLAT {
    const auto swap_halves = [](auto word) STEEL_AIE_FLAT { return word << 16U | word >> 16U; };
    if constexpr (Bit == 1) {
      shared = map<int16>(larger, shared, view<int16>(map<uint32>(swap_halves, view<uint32>(shared))));
    } else {
      shared = map<int16>(larger, shared, view<int16>(permute<N / 2, Partner<Bit / 2>>(view<uint32>(shared))));
    }
  };
  share.template operator()<4 * Apart>();
  share.template operator()<2 * Apart>();
  share.template operator()<Apart>();
  // Adding 1.5 * 2^23 units rounds to a whole number of them. From 2^109 on that would overflow, and the units stay.
  const auto to_origin = [](auto power) STEEL_AIE_FLAT {
    constexpr int16 most = (127 + 108) << 7;
    return (power < most ? power : most) + ((17 << 7) + (1 << 6));
  };
  const auto origins = map<int16>(to_origin, shared);
  const auto round = [kept](auto pair, auto origin_pair, auto powers) STEEL_AIE_FLAT {
    using Bits = decltype(pair);
    using Floats = Register<float, sizeof pair / 4>;
    using Halves = Register<int16, sizeof pair / 2>;
    const auto whole = [](Bits value, Bits origin)
                           STEEL_AIE_FLAT { return Bits((Floats(value) + Floats(origin)) - Floats(origin)); };
    const Bits high = origin_pair & 0xffff0000U, low = Apart == 1 ? high : origin_pair << 16U;
    // A mantissa stops at 127, and positive numbers are in the order of their bits.
    const Halves both = Halves((whole(pair << 16U, low) >> 16U | whole(pair & 0xffff0000U, high)) & kept),
                 most = Halves(powers) + 0x7e;
    return both < most ? both : most;
  };
  return view<uint16>(map<uint32>(round, view<uint32>(x), view<uint32>(origins), view<uint32>(shared)));
}

/// `c` plus `a` times `b`, as they come back from blocks: rows of `a`, and columns of `b`. A mantissa has eight bits,
/// so those are exact in bfloat16.
template <unsigned M, bool InHalves>
STEEL_AIE_INLINE Raw<accfloat, M * 8> multiply_through_blocks(Raw<accfloat, M * 8> c, const Lanes<uint16, M * 8>& a,
                                                              const Lanes<uint16, 64>& b) {
  const auto add = [&](const auto& left, const auto& right) STEEL_AIE_FLAT {
    c = multiply_matrices<M, 8, 8, InHalves, true>(c, Raw<bfloat16, M * 8>(left), Raw<bfloat16, 64>(right));
  };
#ifdef STEEL_TIMED
  // A core makes blocks from accumulators, and of rows only, so it transposes the others first.
  const auto to_blocks = []<unsigned Apart, unsigned N>(const Lanes<uint16, N>& x) STEEL_AIE_FLAT {
    const auto round = [](const auto& floats) STEEL_AIE_FLAT { return any_round_trip<Apart>(high_halves(floats)); };
    return issue<Instruction::to_blocks, N>(round, widen_floats(x));
  };
  add(to_blocks.template operator()<1>(a), to_blocks.template operator()<8>(charged<Instruction::move, sizeof b>(b)));
#else
  // The usual way is in no branch, so that products which share a factor share its rounding. In other modes it adds
  // zeros.
  const bool usual = static_cast<unsigned>(rounding) == rnd_conv_even;
  if (__builtin_expect_with_probability(!usual, true, 0)) add(any_round_trip<1>(a), any_round_trip<8>(b));
  add(round_trip<1>(a, usual ? ~0U : 0U), round_trip<8>(b));
#endif
  return c;
}

/// `c` plus `a` times `b`, both decoded. A mantissa has eight bits, so every product is exact.
template <unsigned M>
STEEL_AIE_INLINE Lanes<float, M * 8> multiply_decoded(const Lanes<float, M * 8>& c, const Lanes<float, M * 8>& a,
                                                      const Lanes<float, 64>& b) {
  return add_dots<M, 8, 8, float>(AddExactProduct{}, c, a, b);
}

}  // namespace steel_aie

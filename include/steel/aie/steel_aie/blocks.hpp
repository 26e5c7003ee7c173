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

/// `x`, as it comes back from blocks whose lanes are `Apart` from each other.
template <unsigned Apart, unsigned N>
STEEL_AIE_INLINE Lanes<float, N> through_blocks(const Lanes<uint16, N>& x) {
  const auto round = [](const auto& floats) STEEL_AIE_FLAT { return decode_blocks(quantize<Apart>(floats)); };
  // A core makes blocks of rows only, so it transposes the others first.
  return issue<Instruction::to_blocks, N>(round, widen_floats(Apart == 1 ? x : charged<Instruction::move, 2 * N>(x)));
}

/// `c` plus `a` times `b`, both decoded. A mantissa has eight bits, so every product is exact.
template <unsigned M>
STEEL_AIE_INLINE Lanes<float, M * 8> multiply_decoded(const Lanes<float, M * 8>& c, const Lanes<float, M * 8>& a,
                                                      const Lanes<float, 64>& b) {
  return add_dots<M, 8, 8, float>(AddExactProduct{}, c, a, b);
}

}  // namespace steel_aie

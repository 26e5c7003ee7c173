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

/// Takes the largest exponent of each block. Mantissas round by the core's mode and stop at the ends of a byte.
template <unsigned N>
STEEL_AIE_INLINE Blocks<N> encode_blocks(const Lanes<float, N>& x) {
  count(&Work::conversion, N);
  const auto larger = [](auto a, auto b) STEEL_AIE_FLAT { return a > b ? a : b; };
  auto shared = map<int32>([](auto bits) STEEL_AIE_FLAT { return (bits >> 23) & 0xff; }, view<int32>(x));
  shared = map<int32>(larger, shared, permute<N, Partner<1>>(shared));
  shared = map<int32>(larger, shared, permute<N, Partner<2>>(shared));
  shared = clamp_lanes(map<int32>(larger, shared, permute<N, Partner<4>>(shared)), 1, 254);
  // Mantissas with 16 bits of fraction, the last of which tells whether anything lies below it.
  const auto fixed = [](auto v, auto exponent) STEEL_AIE_FLAT {
    using V = decltype(v);
    using Ints = decltype(exponent);
    const V scaled = v * V((255 - exponent) << 23) * 0x1p21F;
    const V finite = scaled < 0x1p24F ? (scaled > -0x1p24F ? scaled : V{} - 0x1p24F) : V{} + 0x1p24F;
    const Ints half = __builtin_convertvector(finite * 0.5F, Ints);
    const V back = __builtin_convertvector(half, V) * 2.0F;
    return half + half + (finite < back) - (finite > back);
  };
  return {convert<int8>(clamp_lanes(shift_down(map<int32>(fixed, x, shared), 16), -128, 127)), convert<uint8>(shared)};
}

template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> decode_blocks(const Blocks<N>& blocks) {
  const auto value = [](auto mantissa, auto exponent)
                         STEEL_AIE_FLAT { return mantissa * 0x1p-6F * decltype(mantissa)(exponent << 23U); };
  return map<float>(value, convert<float>(convert<int32>(blocks.mantissas)), convert<uint32>(blocks.exponents));
}

/// `c` plus `a` times the transpose of `b`. A mantissa has eight bits, so bfloat16 holds every value exactly.
template <unsigned M>
STEEL_AIE_INLINE Raw<accfloat, M * 8> multiply_blocks(const Raw<accfloat, M * 8>& c, const Blocks<M * 8>& a,
                                                      const Blocks<64>& b) {
  count(&Work::matrix_products, M * 64);
  count(&Work::matrix_operand_bits, M * 64 * 8 * 8);
  const auto top = [](const auto& blocks) STEEL_AIE_FLAT {
    return convert<uint16>(
        map<uint32>([](auto bits) STEEL_AIE_FLAT { return bits >> 16U; }, view<uint32>(decode_blocks(blocks))));
  };
  return Raw<accfloat, M * 8>(
      add_dots<M, 8, 8, uint32>(DotBfloat16{}, c.lanes, top(a), permute<64, Transposed<8, 8>>(top(b))));
}

}  // namespace steel_aie

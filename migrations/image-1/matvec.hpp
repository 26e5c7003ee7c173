// Products of a row-major matrix and a vector, which add to their sums.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

template <int M, class Sum, class DotOfRow>
STEEL_KERNEL_INLINE void add_dots(Sum* __restrict sums, DotOfRow dot) {
  event0();
  for (int first = 0; first < M; first += 16) {
    alignas(64) Sum dots[16];
#pragma GCC unroll 1
    for (int i = 0; i < 16; ++i) dots[i] = aie::reduce_add(dot(first + i));
    aie::store_v(sums + first, aie::add(aie::load_v<16>(sums + first), aie::load_v<16>(dots)));
  }
  event1();
}

template <class T, int M, int K, class Sum>
void matvec(const T* __restrict a, const T* __restrict x, Sum* __restrict sums) {
  add_dots<M>(sums, [=](int row) {
    const T* const weights = a + row * K;
    auto sum = aie::mul(aie::load_v<32>(weights), aie::load_v<32>(x));
    for (int k = 32; k < K; k += 32) sum = aie::mac(sum, aie::load_v<32>(weights + k), aie::load_v<32>(x + k));
    return sum.template to_vector<Sum>();
  });
}

/// An IEEE half as a float, in integer steps: a core's scalar unit has no floating point.
inline float from_half(uint32 half) {
  const uint32 sign = (half & 0x8000) << 16;
  uint32 magnitude = (half & 0x7fff) << 13, bias = (half & 0x7c00) == 0x7c00 ? 224 : 112;
  if (magnitude == 0) return __builtin_bit_cast(float, sign);
  for (; magnitude < 1U << 23; --bias) magnitude <<= 1;
  return __builtin_bit_cast(float, sign | (magnitude + (bias << 23)));
}

/// The 32 whole numbers of a ggml block, which bfloat16 holds exactly.
template <int Bits>
STEEL_KERNEL_INLINE aie::vector<bfloat16, 32> quants_at(const uint8* bytes, int offset) {
  const aie::vector<uint8, 32> packed = load_from<32>(bytes, offset, 4 * Bits);
  if constexpr (Bits == 8) {
    return aie::to_float<bfloat16>(aie::unpack(packed.cast_to<int8>()), 0);
  } else {
    // The low halves of the bytes are the first 16 numbers, and the high halves the rest.
    const aie::vector<uint8, 32> both = aie::unpack(packed.cast_to<uint4>()).extract<32>(0);
    const aie::vector<uint8, 32> ordered = aie::concat(aie::filter_even(both), aie::filter_odd(both));
    return aie::to_float<bfloat16>(aie::sub(aie::unpack(ordered).cast_to<int16>(), aie::broadcast<int16, 32>(8)), 0);
  }
}

template <int Bits, int M, int K>
void matvec_quantized(const uint8* __restrict blocks, const bfloat16* __restrict x, float* __restrict sums) {
  constexpr int block_bytes = 2 + 4 * Bits;
  add_dots<M>(sums, [=](int row) {
    Floats sum = floats(0.0F);
    for (int k = 0, offset = row * (K / 32 * block_bytes); k < K; k += 32, offset += block_bytes) {
      const aie::vector<bfloat16, 32> quants = quants_at<Bits>(blocks, offset + 2);
      const Floats first = times(quants.extract<16>(0), aie::load_v<16>(x + k));
      const Floats pairs = times_plus(quants.extract<16>(1), aie::load_v<16>(x + k + 16), first);
      sum = times_plus(pairs, floats(from_half(blocks[offset] | blocks[offset + 1] << 8)), sum);
    }
    return sum;
  });
}

}  // namespace steel_kernels

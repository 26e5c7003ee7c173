// Copies, sums and products of tiles, and rotations of their pairs.
#pragma once

#include <steel/kernels/products.hpp>

namespace steel_kernels {

/// The elements that one instruction takes.
template <class T>
inline constexpr int width = sizeof(T) == 4 ? 16
                             : is_real<T>   ? product_lanes
                                            : 32;

template <class T, int N>
void copy(const T* __restrict x, T* __restrict y) {
  constexpr int bytes = N * sizeof(T), step = bytes % 64 == 0 ? 64 : 32;
  transform<step>(
      exactly<bytes>, [](const auto& v) STEEL_KERNEL_FLAT { return v; }, reinterpret_cast<uint8*>(y),
      reinterpret_cast<const uint8*>(x));
}

template <class T, int N>
void add(const T* __restrict a, const T* __restrict b, T* __restrict y) {
  transform<width<T>>(
      exactly<N>, [](const auto& u, const auto& v) STEEL_KERNEL_FLAT { return aie::add(u, v); }, y, a, b);
}

template <class T, int N>
void mul(const T* __restrict a, const T* __restrict b, T* __restrict y) {
  const auto step = [](const auto& u, const auto& v)
                        STEEL_KERNEL_FLAT { return aie::mul(u, v).template to_vector<T>(); };
  transform<width<T>>(exactly<N>, step, y, a, b);
}

template <class T, class Factor>
STEEL_KERNEL_INLINE aie::vector<T, width<T>> factors(Factor factor) {
  if constexpr (is_real<T>) {
    return as<T>(all<float, width<T>>(factor));
  } else {
    return aie::broadcast<T, width<T>>(static_cast<T>(factor));
  }
}

template <class T, int N, class Factor>
void scale(const T* __restrict x, T* __restrict y, Factor factor) {
  const auto by = factors<T>(factor);
  transform<width<T>>(
      exactly<N>, [&](const auto& v) STEEL_KERNEL_FLAT { return aie::mul(v, by).template to_vector<T>(); }, y, x);
}

template <class T, int N, class Factor>
void axpy(const T* __restrict x, const T* __restrict b, T* __restrict y, Factor factor) {
  const auto by = factors<T>(factor);
  const auto step = [&](const auto& u, const auto& v) STEEL_KERNEL_FLAT {
    return aie::mac(decltype(aie::mul(by, by))(v), u, by).template to_vector<T>();
  };
  transform<width<T>>(exactly<N>, step, y, x, b);
}

/// Turns each pair of neighbours by the angle whose cosine and sine stand at the same place in `turns`.
template <unsigned N>
STEEL_KERNEL_INLINE Halves<N> rotated(const Halves<N>& pairs, const Halves<N>& turns) {
#if __AIE_ARCH__ == 20
  // Each half of a register gets one member of the pairs, and then one instruction makes a whole coordinate.
  const Halves<32> apart = aie::transpose(pairs, 16, 2), cosine_sine = aie::transpose(turns, 16, 2);
  const Shorts<32> second_sign =
      aie::concat(aie::zeros<int16, 16>(), aie::broadcast<int16, 16>(bits_of<bfloat16>(-0.0F)));
  const Sums<16> first = ::mul_elem_16_2(apart, from_bits(aie::bit_xor(bits(cosine_sine), second_sign)));
  const Sums<16> second = ::mul_elem_16_2(apart, aie::shuffle_down_rotate(cosine_sine, 16));
  return aie::transpose(aie::concat(rounded(first), rounded(second)), 2, 16);
#else
  const Halves<N / 2> a = aie::filter_even(pairs, 1), b = aie::filter_odd(pairs, 1);
  const Halves<N / 2> cosine = aie::filter_even(turns, 1), sine = aie::filter_odd(turns, 1);
  const auto zipped = aie::interleave_zip(rounded(aie::msc(aie::mul(a, cosine), b, sine)),
                                          rounded(aie::mac(aie::mul(a, sine), b, cosine)), 1);
  return aie::concat(zipped.first, zipped.second);
#endif
}

template <class T, int N>
void rope(const T* __restrict x, const T* __restrict rotations, T* __restrict y) {
  constexpr int step = npu_generation == 1 || N % 64 != 0 ? 32 : 64;
  transform<step, 2>(
      exactly<N>, [](const auto& u, const auto& v) STEEL_KERNEL_FLAT { return rotated(u, v); }, y, x, rotations);
}

}  // namespace steel_kernels

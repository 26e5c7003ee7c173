// Copies, sums and products of tiles, and rotations of their pairs.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

/// The elements of one 512-bit register, or of one accumulator if that holds fewer.
template <class T>
inline constexpr int width = sizeof(T) == 4 || is_real<T> ? 16 : 32;

template <class T, int N>
void copy(const T* x, T* __restrict y) {
  const auto* from = reinterpret_cast<const uint8*>(x);
  auto* to = reinterpret_cast<uint8*>(y);
  for (unsigned i = 0; i < N * sizeof(T); i += 32) aie::store_v(to + i, aie::load_v<32>(from + i));
}

template <class T, int N>
void add(const T* a, const T* b, T* __restrict y) {
  constexpr int step = width<T>;
  for (int i = 0; i < N; i += step) aie::store_v(y + i, aie::add(aie::load_v<step>(a + i), aie::load_v<step>(b + i)));
}

template <class T, int N>
void mul(const T* a, const T* b, T* __restrict y) {
  constexpr int step = width<T>;
  for (int i = 0; i < N; i += step)
    aie::store_v(y + i, aie::mul(aie::load_v<step>(a + i), aie::load_v<step>(b + i)).template to_vector<T>());
}

template <class T, class Factor>
STEEL_KERNEL_INLINE aie::vector<T, width<T>> factors(Factor factor) {
  if constexpr (is_real<T>) {
    return as<T>(floats(factor));
  } else {
    return aie::broadcast<T, width<T>>(static_cast<T>(factor));
  }
}

template <class T, int N, class Factor>
void scale(const T* x, T* __restrict y, Factor factor) {
  const auto by = factors<T>(factor);
  for (int i = 0; i < N; i += width<T>)
    aie::store_v(y + i, aie::mul(aie::load_v<width<T>>(x + i), by).template to_vector<T>());
}

template <class T, int N, class Factor>
void axpy(const T* x, const T* b, T* __restrict y, Factor factor) {
  const auto by = factors<T>(factor);
  for (int i = 0; i < N; i += width<T>) {
    decltype(aie::mul(by, by)) start;
    start.from_vector(aie::load_v<width<T>>(b + i));
    aie::store_v(y + i, aie::mac(start, aie::load_v<width<T>>(x + i), by).template to_vector<T>());
  }
}

/// Turns each pair of neighbours by the angle whose cosine and sine stand at the same place in `rotations`.
template <class T, int N>
void rope(const T* x, const T* rotations, T* __restrict y) {
  for (int i = 0; i < N; i += 2 * lanes) {
    const auto pairs = aie::load_v<2 * lanes>(x + i), turns = aie::load_v<2 * lanes>(rotations + i);
    const Halves a = aie::filter_even(pairs, 1), b = aie::filter_odd(pairs, 1);
    const Halves cosine = aie::filter_even(turns, 1), sine = aie::filter_odd(turns, 1);
    const Halves first = aie::msc(aie::mul(a, cosine), b, sine).template to_vector<T>();
    const Halves second = aie::mac(aie::mul(a, sine), b, cosine).template to_vector<T>();
    const auto [low, high] = aie::interleave_zip(first, second, 1);
    aie::store_v(y + i, aie::concat(low, high));
  }
}

}  // namespace steel_kernels

// Sums and extremes. Tile 0 starts `total`, and each later one joins it.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

/// Combines a tile's vectors lane by lane, in `Chains` values that start as `start`.
template <int Lanes, int Chains, int N, class T, class Value, class Combine>
STEEL_KERNEL_INLINE Value fold(const T* x, const Value& start, Combine combine) {
  Value chains[Chains];
  unroll<Chains>([&](int chain) STEEL_KERNEL_FLAT { chains[chain] = start; });
  const auto step = [&](int chain, const T* at)
                        STEEL_KERNEL_FLAT { chains[chain] = combine(chains[chain], Value(aie::load_v<Lanes>(at))); };
  sweep_chains<Lanes, Chains>(exactly<N>, step, x);
  unroll<Chains - 1>([&](int chain) STEEL_KERNEL_FLAT { chains[0] = combine(chains[0], chains[chain + 1]); });
  return chains[0];
}

/// Combines each of 16 runs of `Width` numbers.
template <int Width, class T, class Combine>
STEEL_KERNEL_INLINE aie::vector<T, 16> fold_runs(const T* runs, Combine combine) {
  if constexpr (Width == 1) {
    return aie::load_v<16>(runs);
  } else {
    const auto both =
        aie::interleave_unzip(fold_runs<Width / 2>(runs, combine), fold_runs<Width / 2>(runs + 8 * Width, combine), 1);
    return combine(both.first, both.second);
  }
}

inline constexpr auto adding = [](const auto& a, const auto& b) STEEL_KERNEL_FLAT { return aie::add(a, b); };
inline constexpr auto lesser = [](const auto& a, const auto& b) STEEL_KERNEL_FLAT { return aie::min(a, b); };
inline constexpr auto greater = [](const auto& a, const auto& b) STEEL_KERNEL_FLAT { return aie::max(a, b); };

template <class T, int N, class Total>
void sum(const T* __restrict x, Total* __restrict total, int32 tile) {
  if constexpr (is_real<T>) {
    const float own =
        aie::reduce_add(reals(fold<product_lanes, 4, N>(x, aie::zeros<accfloat, product_lanes>(), adding)));
    *total = tile == 0 ? own : *total + own;
  } else {
    const auto own = static_cast<uint32>(aie::reduce_add(fold<16, 2, N>(x, aie::zeros<T, 16>(), adding)));
    *total = static_cast<Total>(tile == 0 ? own : static_cast<uint32>(*total) + own);
  }
}

/// Integers in the order of the numbers.
template <class T>
constexpr int32 rank_of(T x) {
  if constexpr (is_real<T>) {
    return bits_of<float>(x) < 0 ? -(bits_of<float>(x) & size_bits<float>) : bits_of<float>(x);
  } else {
    return x;
  }
}

template <class T, int N, class Total>
void min(const T* __restrict x, Total* __restrict total, int32 tile) {
  constexpr int lanes = 64 / sizeof(T);
  const Total own = aie::reduce_min(fold<lanes, 2, N>(x, aie::load_v<lanes>(x), lesser));
  if (tile == 0 || rank_of(own) < rank_of(*total)) *total = own;
}

template <class T, int N, class Total>
void max(const T* __restrict x, Total* __restrict total, int32 tile) {
  constexpr int lanes = 64 / sizeof(T);
  const Total own = aie::reduce_max(fold<lanes, 2, N>(x, aie::load_v<lanes>(x), greater));
  if (tile == 0 || rank_of(own) > rank_of(*total)) *total = own;
}

}  // namespace steel_kernels

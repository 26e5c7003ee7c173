// Sums and extremes. Tile 0 starts `total`, and each later one joins it.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

/// Combines a tile's vectors lane by lane, as `Lane`.
template <class Lane, int N, class T, class Combine>
STEEL_KERNEL_INLINE aie::vector<Lane, lanes> fold(const T* x, Combine combine) {
  auto all = as<Lane>(aie::load_v<lanes>(x));
  for (int i = lanes; i < N; i += lanes) all = combine(all, as<Lane>(aie::load_v<lanes>(x + i)));
  return all;
}

template <class T, int N, class Total>
void sum(const T* x, Total* total, int32 tile) {
  using Wrapping = std::conditional_t<is_real<T>, float, uint32>;
  const Total own = aie::reduce_add(fold<Total, N>(x, [](const auto& a, const auto& b) { return aie::add(a, b); }));
  *total = tile == 0 ? own : static_cast<Total>(static_cast<Wrapping>(*total) + static_cast<Wrapping>(own));
}

template <class T, int N, class Total>
void min(const T* x, Total* total, int32 tile) {
  const Total own = aie::reduce_min(fold<T, N>(x, [](const auto& a, const auto& b) { return aie::min(a, b); }));
  if (tile == 0 || own < *total) *total = own;
}

template <class T, int N, class Total>
void max(const T* x, Total* total, int32 tile) {
  const Total own = aie::reduce_max(fold<T, N>(x, [](const auto& a, const auto& b) { return aie::max(a, b); }));
  if (tile == 0 || own > *total) *total = own;
}

}  // namespace steel_kernels

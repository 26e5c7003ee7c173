// The activations, over tiles of bfloat16. Each takes over 100 cycles from load to store, so a turn has two vectors.
#pragma once

#include <steel/kernels/functions.hpp>

namespace steel_kernels {

template <class T, int N>
void relu(const T* __restrict x, T* __restrict y) {
  transform<register_lanes>(exactly<N>, [](const auto& v) STEEL_KERNEL_FLAT { return relu(v); }, y, x);
}

template <class T, int N>
void leaky_relu(const T* __restrict x, T* __restrict y, float slope) {
  const Halves<register_lanes> slopes = as<T>(all<float, register_lanes>(slope));
  const auto leak = [&](const auto& v) STEEL_KERNEL_FLAT {
    return where(aie::lt(bits(v), int16{0}), rounded(add_product(no_sums<register_lanes>(), v, slopes)), v);
  };
  transform<register_lanes, 2>(exactly<N>, leak, y, x);
}

#define STEEL_ACTIVATION(name)                                                                               \
  template <class T, int N>                                                                                  \
  void name(const T* __restrict x, T* __restrict y) {                                                        \
    transform<register_lanes, 2>(exactly<N>, [](const auto& v) STEEL_KERNEL_FLAT { return name(v); }, y, x); \
  }
STEEL_ACTIVATION(exp)
STEEL_ACTIVATION(sigmoid)
STEEL_ACTIVATION(tanh)
STEEL_ACTIVATION(silu)
STEEL_ACTIVATION(gelu)
#undef STEEL_ACTIVATION

template <class T, int N>
void swiglu(const T* __restrict gate, const T* __restrict up, T* __restrict y) {
  const auto step = [](const auto& g, const auto& u) STEEL_KERNEL_FLAT {
    return rounded(add_product(no_sums<register_lanes>(), terms(silu(as<float>(g))), u));
  };
  transform<register_lanes, 2>(exactly<N>, step, y, gate, up);
}

}  // namespace steel_kernels

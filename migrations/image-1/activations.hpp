// The formulas, over tiles of bfloat16.
#pragma once

#include <steel/kernels/formulas.hpp>

namespace steel_kernels {

template <int N, auto Formula, class... Inputs>
STEEL_KERNEL_INLINE void activate(bfloat16* __restrict y, const Inputs*... x) {
  for (int i = 0; i < N; i += lanes) store_floats(y + i, Formula(load_floats(x + i)...));
}

template <class T, int N>
void relu(const T* x, T* __restrict y) {
  for (int i = 0; i < N; i += 2 * lanes) aie::store_v(y + i, formula::relu(aie::load_v<2 * lanes>(x + i)));
}

template <class T, int N>
void leaky_relu(const T* x, T* __restrict y, float slope) {
  const Halves slopes = as<bfloat16>(floats(slope));
  for (int i = 0; i < N; i += lanes) store_floats(y + i, formula::leaky_relu(aie::load_v<lanes>(x + i), slopes));
}

template <class T, int N>
void exp(const T* x, T* y) {
  activate<N, formula::exp>(y, x);
}

template <class T, int N>
void sigmoid(const T* x, T* y) {
  activate<N, formula::sigmoid>(y, x);
}

template <class T, int N>
void tanh(const T* x, T* y) {
  activate<N, formula::tanh>(y, x);
}

template <class T, int N>
void silu(const T* x, T* y) {
  activate<N, formula::silu>(y, x);
}

template <class T, int N>
void gelu(const T* x, T* y) {
  activate<N, formula::gelu>(y, x);
}

template <class T, int N>
void swiglu(const T* gate, const T* up, T* y) {
  activate<N, formula::swiglu>(y, gate, up);
}

}  // namespace steel_kernels

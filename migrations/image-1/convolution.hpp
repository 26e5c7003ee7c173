// Convolutions of one row of an image. A row is a matrix of pixels by channels, in panels.
#pragma once

#include <steel/kernels/matmul.hpp>

namespace steel_kernels {

template <class T, int Width, int Inputs, int Outputs, class Sum>
void conv1x1(const T* __restrict row, const T* __restrict filters, Sum* __restrict out) {
  matmul<T, Width, Inputs, Outputs>(row, filters, out, Width, Outputs, 0);
}

/// The left operand of a product, made of the pixels `shift` (-1, 0 or 1) to the right. Those outside are zero.
template <class T, int Width>
struct ShiftedPixels {
  using P = Product<T>;
  static constexpr int lanes = P::r * P::s;

  typename P::template Left<Width> pixels;
  int shift;

  __attribute__((always_inline)) aie::vector<T, lanes> operator()(int pixel, int channel) const {
    const int first = shift < 0 ? pixel - P::r : pixel, second = first + P::r;
    const aie::vector<T, lanes> low = first >= 0 ? pixels(first, channel) : aie::zeros<T, lanes>();
    const aie::vector<T, lanes> high = second < Width ? pixels(second, channel) : aie::zeros<T, lanes>();
    return aie::shuffle_down_fill(low, high, (pixel + shift - first) * P::s);
  }
};

template <class T, int Width, int Inputs, int Outputs, class Sum>
void conv3x3(const T* above, const T* row, const T* below, const T* __restrict filters, Sum* __restrict out) {
  using P = Product<T>;
  event0();
  clear_sums<Width * Outputs>(out);
  const T* const rows[3] = {above, row, below};
#pragma GCC unroll 1
  for (const T* pixels : rows) {
#pragma GCC unroll 1
    for (int shift = -1; shift <= 1; ++shift, filters += Inputs * Outputs) {
      P::template add<Width, Inputs>(ShiftedPixels<T, Width>{{pixels}, shift},
                                     typename P::template Right<Inputs>{filters}, out, Width, Outputs);
    }
  }
  event1();
}

}  // namespace steel_kernels

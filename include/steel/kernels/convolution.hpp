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
  int pixel = 0;

  [[nodiscard]] STEEL_KERNEL_INLINE ShiftedPixels moved(int down, int across) const {
    return {pixels.moved(down, across), shift, pixel + down};
  }

  STEEL_KERNEL_INLINE aie::vector<T, lanes> operator*() const {
    // The neighbour that is outside is read from inside, and then left out. No step of the loop has a branch.
    const bool outside = shift < 0 ? pixel == 0 : pixel + P::r == Width;
    const aie::vector<T, lanes> own = *pixels, read = *pixels.moved(outside ? 0 : shift < 0 ? -P::r : P::r, 0);
    const aie::vector<T, lanes> other = either(outside, aie::zeros<T, lanes>(), read);
    return aie::shuffle_down_fill(either(shift < 0, other, own), either(shift < 0, own, other),
                                  (shift < 0 ? P::r - 1 : shift) * P::s);
  }

  /// It selects words: the compiler fills a mask of 64 lanes by a 64-bit product, which is a library call.
  STEEL_KERNEL_INLINE static aie::vector<T, lanes> either(bool first, const aie::vector<T, lanes>& a,
                                                          const aie::vector<T, lanes>& b) {
    const aie::mask<lanes * sizeof(T) / 4> mask(first);
    return aie::select(b.template cast_to<int32>(), a.template cast_to<int32>(), mask).template cast_to<T>();
  }
};

template <class T, int Width, int Inputs, int Outputs, class Sum>
void conv3x3(const T* above, const T* row, const T* below, const T* __restrict filters, Sum* __restrict out) {
  using P = Product<T>;
  event0();
  clear_sums<Width * Outputs>(out);
  const T* const rows[3] = {above, row, below};
  STEEL_ROLLED
  for (const T* pixels : rows) {
    STEEL_ROLLED
    for (int shift = -1; shift <= 1; ++shift, filters += Inputs * Outputs) {
      P::template add<Width, Inputs>(ShiftedPixels<T, Width>{{pixels}, shift},
                                     typename P::template Right<Inputs>{filters}, out, Width, Outputs);
    }
  }
  event1();
}

}  // namespace steel_kernels

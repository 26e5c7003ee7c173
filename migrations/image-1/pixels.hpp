// Lines of 8-bit images. Results round by the core's mode, and saturate.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

inline constexpr int pixel_lanes = 32;
using Pixels = aie::vector<uint8, pixel_lanes>;
using PixelSum = aie::accum<acc32, pixel_lanes>;
using PixelWeights = aie::vector<int16, 16>;

/// From red, green, blue and alpha, with the weights of ITU-R BT.601.
template <int N>
void gray(const uint8* rgba, uint8* __restrict y) {
  const PixelWeights weights(int16{9798}, int16{19235}, int16{3735});
  for (int i = 0; i < N; i += pixel_lanes) {
    const auto [red_green, blue_alpha] =
        aie::interleave_unzip(aie::load_v<64>(rgba + 4 * i), aie::load_v<64>(rgba + 4 * i + 64), 2);
    const PixelSum total = aie::accumulate<pixel_lanes>(weights, 0, aie::filter_even(red_green, 1),
                                                        aie::filter_odd(red_green, 1), aie::filter_even(blue_alpha, 1));
    aie::store_v(y + i, total.to_vector<uint8>(15));
  }
}

template <int N>
void threshold(const uint8* x, uint8* __restrict y, int32 level) {
  const auto all = [](int value) { return aie::broadcast<uint8, pixel_lanes>(static_cast<uint8>(value)); };
  const Pixels limit = all(level > 255 ? 255 : level), below = all(level < 0 ? 255 : 0), above = all(255);
  for (int i = 0; i < N; i += pixel_lanes)
    aie::store_v(y + i, aie::select(below, above, aie::lt(limit, aie::load_v<pixel_lanes>(x + i))));
}

/// Adds three weights, from `first` on, times each pixel's left neighbour, itself and its right neighbour.
template <int N>
STEEL_KERNEL_INLINE PixelSum add_taps(const PixelSum& total, const PixelWeights& weights, int first, const uint8* line,
                                      int i) {
  const Pixels here = aie::load_v<pixel_lanes>(line + i);
  const Pixels left = aie::broadcast<uint8, pixel_lanes>(line[i == 0 ? 0 : i - 1]);
  const Pixels right = aie::broadcast<uint8, pixel_lanes>(line[i + pixel_lanes == N ? N - 1 : i + pixel_lanes]);
  return aie::accumulate<pixel_lanes>(total, weights, first, aie::shuffle_up_fill(here, left, 1), here,
                                      aie::shuffle_down_fill(here, right, 1));
}

template <int N, int Shift>
void filter3x3(const uint8* above, const uint8* middle, const uint8* below, const int16* taps, uint8* __restrict y) {
  const Saturating mode;
  const PixelWeights weights(taps[0], taps[1], taps[2], taps[3], taps[4], taps[5], taps[6], taps[7], taps[8]);
  for (int i = 0; i < N; i += pixel_lanes) {
    PixelSum total = add_taps<N>(aie::zeros<acc32, pixel_lanes>(), weights, 0, above, i);
    total = add_taps<N>(add_taps<N>(total, weights, 3, middle, i), weights, 6, below, i);
    aie::store_v(y + i, total.to_vector<uint8>(Shift));
  }
}

template <int N>
void add_weighted(const uint8* a, const uint8* b, uint8* __restrict y, float alpha, float beta, float gamma) {
  constexpr int shift = 12;
  const auto fixed = [](float value, float most) {
    const float scaled = value * (1 << shift) + (value < 0 ? -0.5F : 0.5F);
    return static_cast<int32>(scaled < -most ? -most : (scaled < most ? scaled : most));
  };
  const Saturating mode;
  const PixelWeights weights(static_cast<int16>(fixed(alpha, 32767)), static_cast<int16>(fixed(beta, 32767)));
  const PixelSum offset(aie::broadcast<int32, pixel_lanes>(fixed(gamma, 0x1p30F)));
  for (int i = 0; i < N; i += pixel_lanes) {
    const PixelSum total = aie::accumulate<pixel_lanes>(offset, weights, 0, aie::load_v<pixel_lanes>(a + i),
                                                        aie::load_v<pixel_lanes>(b + i));
    aie::store_v(y + i, total.to_vector<uint8>(shift));
  }
}

}  // namespace steel_kernels

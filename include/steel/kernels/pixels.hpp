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
void gray(const uint8* __restrict rgba, uint8* __restrict y) {
  const PixelWeights weights(int16{9798}, int16{19235}, int16{3735});
  repeat(exactly<N / pixel_lanes>, [&]() STEEL_KERNEL_FLAT {
    const auto [red_green, blue_alpha] = aie::interleave_unzip(aie::load_v<64>(rgba), aie::load_v<64>(rgba + 64), 2);
    const PixelSum total = aie::accumulate<pixel_lanes>(weights, 0, aie::filter_even(red_green, 1),
                                                        aie::filter_odd(red_green, 1), aie::filter_even(blue_alpha, 1));
    aie::store_v(y, total.to_vector<uint8>(15));
    rgba += 4 * pixel_lanes;
    y += pixel_lanes;
  });
}

template <int N>
void threshold(const uint8* __restrict x, uint8* __restrict y, int32 level) {
  const auto all = [](int value) { return aie::broadcast<uint8, pixel_lanes>(static_cast<uint8>(value)); };
  const Pixels limit = all(level > 255 ? 255 : level), below = all(level < 0 ? 255 : 0), above = all(255);
  transform<pixel_lanes>(
      exactly<N>, [&](const Pixels& v) STEEL_KERNEL_FLAT { return aie::select(below, above, aie::lt(limit, v)); }, y,
      x);
}

/// Walks along a line. Its first and last pixels stand for their missing neighbours.
template <int N>
class Neighbours {
 public:
  STEEL_KERNEL_INLINE explicit Neighbours(const uint8* line)
      : at_(line),
        last_(aie::broadcast<uint8, pixel_lanes>(line[N - 1])),
        before_(aie::broadcast<uint8, pixel_lanes>(line[0])) {}

  /// Adds three weights, from `first` on, times the next pixels' left neighbours, themselves and their right
  /// neighbours.
  template <bool Last>
  STEEL_KERNEL_INLINE PixelSum add_taps(const PixelSum& total, const PixelWeights& weights, int first) {
    const Pixels here = aie::load_v<pixel_lanes>(at_), left = aie::shuffle_up_fill(here, before_, 1);
    before_ = here;
    at_ += pixel_lanes;
    return aie::accumulate<pixel_lanes>(total, weights, first, left, here,
                                        aie::shuffle_down_fill(here, Last ? last_ : aie::load_v<pixel_lanes>(at_), 1));
  }

 private:
  const uint8* at_;
  Pixels last_, before_;
};

template <int N, int Shift>
void filter3x3(const uint8* __restrict above, const uint8* __restrict middle, const uint8* __restrict below,
               const int16* __restrict taps, uint8* __restrict y) {
  const Overflow mode{aie::saturation_mode::saturate};
  const PixelWeights weights(taps[0], taps[1], taps[2], taps[3], taps[4], taps[5], taps[6], taps[7], taps[8]);
  Neighbours<N> lines[] = {Neighbours<N>{above}, Neighbours<N>{middle}, Neighbours<N>{below}};
  const auto step = [&](auto last) STEEL_KERNEL_FLAT {
    PixelSum total = aie::zeros<acc32, pixel_lanes>();
    unroll<3>([&](int line) STEEL_KERNEL_FLAT {
      total = lines[line].template add_taps<decltype(last)::value>(total, weights, 3 * line);
    });
    aie::store_v(y, total.to_vector<uint8>(Shift));
    y += pixel_lanes;
  };
  repeat(exactly<N / pixel_lanes - 1>, [&]() STEEL_KERNEL_FLAT { step(std::false_type{}); });
  step(std::true_type{});
}

template <int N>
void add_weighted(const uint8* __restrict a, const uint8* __restrict b, uint8* __restrict y, float alpha, float beta,
                  float gamma) {
  constexpr int shift = 12;
  const Overflow mode{aie::saturation_mode::saturate};
  const auto fixed = [](float value, float most) STEEL_KERNEL_FLAT {
    return aie::to_fixed<int32>(bounded(all<float, 16>(value), most / (1 << shift)), shift).get(0);
  };
  const PixelWeights weights(static_cast<int16>(fixed(alpha, 32767)), static_cast<int16>(fixed(beta, 32767)));
  const PixelSum offset(aie::broadcast<int32, pixel_lanes>(fixed(gamma, 0x1p30F)));
  const auto step = [&](const Pixels& u, const Pixels& v) STEEL_KERNEL_FLAT {
    return aie::accumulate<pixel_lanes>(offset, weights, 0, u, v).to_vector<uint8>(shift);
  };
  transform<pixel_lanes>(exactly<N>, step, y, a, b);
}

}  // namespace steel_kernels

// Four cores in a row: gray, a 3x3 Laplacian, a threshold, and a blend of the edges with the gray picture.
#pragma once

#include <steel/ops/kernels.hpp>
#include <steel/steel.hpp>

#include <array>
#include <cstdint>

namespace edges {

using namespace steel;

inline constexpr int strip = 512;  ///< the pixels of a line
inline constexpr int level = 24;   ///< a Laplacian above this is an edge
inline constexpr float dimming = 0.5F;
inline constexpr std::array<std::int16_t, 9> laplacian{0, 1, 0, 1, -4, 1, 0, 1, 0};

using Colours = Array<std::uint8_t, 4 * strip>;
using Line = Array<std::uint8_t, strip>;
using Taps = Array<std::int16_t, 3, 3>;

/// The input has a row above and a row below those of the output.
constexpr auto pipeline(Program& p) {
  ObjectFifo<Colours> in{p, "in"};
  ObjectFifo<Line> gray{p, "gray", 4}, sharp{p, "sharp"}, plain{p, "plain", 4}, marked{p, "marked"}, out{p, "out"};
  Parameter<std::int32_t> height{p, "height"};

  const auto step = [](Core&, auto from, auto to, const auto& kernel, auto... numbers) {
    const auto x = from.acquire();
    kernel(x, to.acquire(), numbers...);
    from.release();
    to.release();
  };
  const auto filter = [](Core& core, auto from, auto to, auto beside, auto taps, auto rows) {
    for ([[maybe_unused]] const auto row : core.loop(rows)) {
      const auto [above, middle, below] = from.template acquire<3>();
      kernels::filter3x3<strip>(above, middle, below, taps, to.acquire());
      kernels::copy<std::uint8_t, strip>(middle, beside.acquire());
      from.release();
      to.release();
      beside.release();
    }
    from.release(2);
  };
  const auto blend = [](Core&, auto marks, auto picture, auto to) {
    const auto a = marks.acquire(), b = picture.acquire();
    kernels::add_weighted<strip>(a, b, to.acquire(), 1.0F, dimming, 0.0F);
    marks.release();
    picture.release();
    to.release();
  };
  Worker{p, "to_gray", step, in.cons(), gray.prod(), kernels::gray<strip>};
  Worker{p,     "filter", filter, gray.cons(), sharp.prod(), plain.prod(), Buffer<Taps>{p, "taps"}.initial(laplacian),
         height};
  Worker{p, "threshold", step, sharp.cons(), marked.prod(), kernels::threshold<strip>, level};
  Worker{p, "blend", blend, marked.cons(), plain.cons(), out.prod()};

  return Runtime{
      p,
      [&](Sequence& host, In<Array<std::uint8_t, dynamic, 4 * strip>> x, Out<Array<std::uint8_t, dynamic, strip>> y) {
        host.require(y.extent(0) > 0 && x.extent(0) == y.extent(0) + 2, "the input has two rows more than the output");
        height.set(y.extent(0));
        in.fill(x);
        out.drain(y);
      }};
}

}  // namespace edges

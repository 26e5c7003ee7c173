// Three objects are acquired from a fifo of depth 2.
// error: worker 'B' acquires 3 objects of fifo 'middle' at once, so it needs depth 3, has 2
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M10 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, middle{p, "middle", Wrong ? 2 : 3}, out{p, "out"};
    auto add_three = [](Core& core, Consumer<Chunk> from, auto to) {
      auto xs = from.acquire<3>();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = xs[0][i] + xs[1][i] + xs[2][i];
      from.release(3);
      to.release();
    };
    Worker{p, "A", copy_body, in.cons(), middle.prod()};
    Worker{p, "B", add_three, middle.cons(), out.prod()};
    fill_and_drain<3072, 1024>(p, in, out);
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return folded(input, i / 256 * 3, 3, i); }
};

}  // namespace libsteel::test

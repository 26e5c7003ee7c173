// Eight drains, on a queue of four, come before the fill that they need.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M33 : Mistake {
  template <bool>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](In<Ints<32768>> a, Out<Array<std::int32_t, 8, 4096>> c) {
              for (int i = 7; i >= 0; --i) base.out.drain(c, c.pattern().at(0, i));
              base.in.fill(a);
            }};
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[(7 - i / 4096) * 4096 + i % 4096];
  }
};

}  // namespace libsteel::test

// Two drains overlap.
// error: elements 512 to 1023 of argument 2 are written twice
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M22 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> left{p}, right{p};
    Runtime{p, [&](In<Ints<2048>> a, Out<Ints<2048>> c) {
              left.in.fill(a, {0, {1024}, {1}});
              right.in.fill(a, {1024, {1024}, {1}});
              left.out.drain(c, {0, {1024}, {1}});
              right.out.drain(c, {Wrong ? 512 : 1024, {1024}, {1}});
            }};
  }
};

}  // namespace libsteel::test

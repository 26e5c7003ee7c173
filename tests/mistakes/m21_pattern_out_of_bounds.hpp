// A window reaches beyond its tensor.
// error: the fill of fifo 'in' has a pattern over argument 1 that reaches index 5087 of 4096
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M21 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](In<Array<std::int32_t, 64, 64>> a, Out<Ints<1024>> c) {
              base.in.fill(a, {64 * (Wrong ? 48 : 32), {32, 32}, {64, 1}});
              base.out.drain(c);
            }};
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[(32 + i / 32) * 64 + i % 32];
  }
};

}  // namespace libsteel::test

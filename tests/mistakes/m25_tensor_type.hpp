// A tensor has another element type than its fifo.
// error: a fifo of Array<int32, 256> cannot move a tensor of Array<int16, 1024>
#pragma once

#include "mistakes/mistake.hpp"

namespace steel::test {

struct M25 : Mistake {
  static constexpr bool type_error = true;

  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](In<Array<std::conditional_t<Wrong, std::int16_t, std::int32_t>, 1024>> a, Out<Ints<1024>> c) {
              base.in.fill(a);
              base.out.drain(c);
            }};
  }
};

}  // namespace steel::test

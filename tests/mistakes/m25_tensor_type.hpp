// A tensor has another element type than its fifo.
// error: a fifo and the tensor that it moves must have the same element type
// error: Array<int, 256>
// error: , 1024>
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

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

}  // namespace libsteel::test

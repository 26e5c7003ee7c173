// The pieces of a split leave a gap.
// error: the split of fifo 'in' leaves elements 256 to 319 in no piece
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M01 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    fan<Ints<Wrong ? 576 : 512>>(p, Wrong ? 320 : 256, 256);
  }
};

}  // namespace libsteel::test

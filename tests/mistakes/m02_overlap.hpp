// The pieces of a join overlap.
// error: the join into fifo 'out' has pieces that overlap from element 128 to 255
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M02 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    fan(p, 256, Wrong ? 128 : 256);
  }
};

}  // namespace libsteel::test

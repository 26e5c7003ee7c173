// A piece overruns its object.
// error: the split of fifo 'in' has a piece that ends at 640 of 512 elements
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M03 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    fan(p, Wrong ? 384 : 256, 256);
  }
};

}  // namespace libsteel::test

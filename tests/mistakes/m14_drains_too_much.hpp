// More is drained than filled.
// error: the drain of fifo 'out' never finishes: it moves 5 objects and gets to 4 objects
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M14 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<1024, Wrong ? 1280 : 1024>(p, copy_body);
  }
};

}  // namespace libsteel::test

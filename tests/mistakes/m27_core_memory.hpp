// The objects are too large for a core.
// error: fifo 'in' 2 x 65536 bytes, fifo 'out' 2 x 65536 bytes
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M27 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<32768, 32768, Ints<Wrong ? 16384 : 2048>>(p, copy_body);
  }
};

}  // namespace libsteel::test

// More is filled than drained.
// error: fifo 'out' makes 5 objects and the call drains 4 objects, which leaves 1 object over
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M13 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<Wrong ? 1280 : 1024, 1024>(p, copy_body);
  }
};

}  // namespace libsteel::test

// Two workers produce into one fifo.
// error: fifo 'out' has two producers, worker 'A' and worker 'B'
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M23 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    if (Wrong) Worker{p, "B", copy_body, base.in.cons(), base.out.prod()};
    fill_and_drain<1024>(p, base.in, base.out);
  }
};

}  // namespace libsteel::test

// A receiver of a broadcast never takes its objects.
// error: worker 'B' has an end of fifo 'in' but never acquires it
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M20 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    auto watch = [](Core&, auto from) {
      if (Wrong) return;
      from.acquire();
      from.release();
    };
    Worker{p, "B", watch, base.in.cons()};
    fill_and_drain<4096>(p, base.in, base.out);
  }
};

}  // namespace libsteel::test

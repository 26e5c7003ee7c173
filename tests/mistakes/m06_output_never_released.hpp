// The output is never released.
// error: worker 'A' acquires fifo 'out' but never releases it
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M06 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      from.release();
      if (!Wrong) to.release();
    });
  }
};

}  // namespace libsteel::test

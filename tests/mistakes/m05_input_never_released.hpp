// The input is never released.
// error: worker 'A' acquires fifo 'in' but never releases it
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M05 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      if (!Wrong) from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

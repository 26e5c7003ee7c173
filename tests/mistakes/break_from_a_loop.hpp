// A traced loop is left by break.
// error: worker 'A' leaves a traced loop by break or return
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct BreakFromALoop : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) {
        y[i] = x[i];
        if (Wrong) break;
      }
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

// The input is read after its release.
// error: worker 'A' uses an object of fifo 'in' after releasing it
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M09 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      if (Wrong) from.release();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      if (!Wrong) from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

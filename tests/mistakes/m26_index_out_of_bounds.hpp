// An index is one too large.
// error: worker 'A' uses index 256 of fifo 'in', which has 256 elements
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M26 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      y[Wrong ? 256 : 255] = x[Wrong ? 256 : 255];
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

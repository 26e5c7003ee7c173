// An object is used that nothing has acquired, or assigned in any other way.
// error: the design uses a handle that was never assigned
// Clang leads to the place in a second error.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct UnassignedHandle : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      Object<Chunk> x;
      if (!Wrong) x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i];
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

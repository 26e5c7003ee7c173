// C++ state changes inside a traced loop.
// error: worker 'A' changes C++ state inside a traced loop
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct StateInALoop : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      int phase = 0;
      auto traced_phase = core.var(0);
      for (auto i : core.loop(Chunk::size)) {
        y[i] = x[i] + phase + traced_phase;
        if (Wrong) phase ^= 1;
        traced_phase ^= 1;
      }
      from.release();
      to.release();
    });
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return input[i] + i % 2; }
};

}  // namespace libsteel::test

// C++ branches on a traced value.
// error: a traced value is not known yet; use when() or select(), not if
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct IfOnAValue : Mistake {
  static constexpr bool type_error = true;

  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) {
        if constexpr (Wrong) {
          if (x[i] > 0) y[i] = x[i];
        } else {
          core.when(x[i] > 0, [&] { y[i] = x[i]; });
        }
      }
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

// The output is released but never acquired.
// error: worker 'A' releases 1 object of fifo 'out' while it holds 0; acquire first
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M08 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      if (!Wrong) return copy_body(core, from, to);
      from.acquire();
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

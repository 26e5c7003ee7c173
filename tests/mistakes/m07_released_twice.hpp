// The input is released twice.
// error: worker 'A' releases 1 object of fifo 'in' while it holds 0
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M07 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      copy_body(core, from, to);
      if (Wrong) from.release();
    });
  }
};

}  // namespace libsteel::test

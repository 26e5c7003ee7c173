// A worker's body changes a variable of the design, and uses it.
// error: worker 'A' changes C++ state inside a traced loop
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct StateInABody : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    int frames = 0;
    one_worker(p, [&](Core& core, auto from, auto to) {
      from.acquire()[0] += Wrong ? frames++ : frames;
      copy_body(core, from, to);
    });
  }
};

}  // namespace libsteel::test

// Two workers are pinned to one tile.
// error: worker 'B' is pinned to (0,2), as worker 'A' is
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M31 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> first{p, {0, 2}};
    const ObjectFifo<Chunk> last{p, "last"};
    Worker{p, "B", copy_body, first.out.cons(), last.prod()}.at({0, Wrong ? 2 : 3});
    fill_and_drain<1024>(p, first.in, last);
  }
};

}  // namespace libsteel::test

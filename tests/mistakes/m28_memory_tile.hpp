// The objects are too large for a memory tile.
// error: fifo 'in' does not fit where it is split, joined or forwarded, as 2 x 1048576 bytes
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M28 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const ObjectFifo<Ints<Wrong ? 262144 : 16384>> in{p, "in"};
    const ObjectFifo<Chunk> out{p, "out"};
    Worker{p, "A", copy_body, in.cons().template forward<Chunk>("staged").cons(), out.prod()};
    fill_and_drain<262144>(p, in, out);
  }
};

}  // namespace libsteel::test

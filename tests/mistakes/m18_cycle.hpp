// Two workers each wait for the other's first object.
// error: the design deadlocks: worker 'B' waits for data in fifo 'forth', worker 'A' waits for data in fifo 'back'
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M18 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, forth{p, "forth"}, back{p, "back"}, out{p, "out"};
    auto a = [](Core& core, auto from, auto credits, auto to) {
      credits.acquire();
      copy_body(core, from, to);
      credits.release();
    };
    auto b = [](Core& core, auto from, auto credits, auto to) {
      const auto grant = [&] {
        credits.acquire();
        credits.release();
      };
      if (!Wrong) grant();
      for (auto pass : core.forever()) {
        copy_body(core, from, to);
        grant();
      }
    };
    Worker{p, "A", a, in.cons(), back.cons(), forth.prod()};
    Worker{p, "B", b, forth.cons(), back.prod(), out.prod()};
    fill_and_drain<1024>(p, in, out);
  }
};

}  // namespace libsteel::test

// The host waits for the drain before it issues the fill.
// error: which needs the fill of fifo 'in' that comes only after that wait
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M17 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](Sequence& host, In<Ints<1024>> a, Out<Ints<1024>> c) {
              const TaskGroup group{host};
              base.out.drain(c, group);
              if (Wrong) group.finish();
              base.in.fill(a);
            }};
  }
};

}  // namespace libsteel::test

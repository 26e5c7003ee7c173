// Two fifos between the same workers run at different rates.
// error: worker 'A' moves 2 objects of fifo 'p' for 1 of fifo 'q', but worker 'B' moves 1 for 1
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M11 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, first{p, "p"}, second{p, "q"}, out{p, "out"};
    const auto pulse = [](auto end) {
      end.acquire();
      end.release();
    };
    auto a = [&](Core& core, auto from, auto ps, auto qs) {
      copy_body(core, from, qs);
      for (int i = 0; i < (Wrong ? 2 : 1); ++i) pulse(ps);
    };
    auto b = [&](Core& core, auto ps, auto qs, auto to) {
      pulse(ps);
      copy_body(core, qs, to);
    };
    Worker{p, "A", a, in.cons(), first.prod(), second.prod()};
    Worker{p, "B", b, first.cons(), second.cons(), out.prod()};
    fill_and_drain<2048>(p, in, out);
  }
};

}  // namespace libsteel::test

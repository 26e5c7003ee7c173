// A worker has more inputs than its tile has channels, so it borrows a neighbour's.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M29 : Mistake {
  template <bool>
  static constexpr void design(Program& p) {
    auto ins = object_fifos<Chunk>(p, "in", 3);
    const ObjectFifo<Chunk> out{p, "out"};
    auto in_turn = [](Core& core, const auto& froms, auto to) {
      for (auto from : froms) copy_body(core, from, to);
    };
    Worker{p, "A", in_turn, std::array{ins[0].cons(), ins[1].cons(), ins[2].cons()}, out.prod()}.at({0, 2});
    Runtime{p, [&](In<Array<std::int32_t, 4, 3, 256>> a, Out<Ints<3072>> c) {
              for (int i = 0; i < 3; ++i) ins[i].host_at({i, 0}).fill(a, a.pattern().at(1, i));
              out.drain(c);
            }};
  }
};

}  // namespace libsteel::test

// There are more workers than cores.
// error: the design has 33 workers, and npu2 has 32 cores
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M30 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    const int count = Wrong ? 33 : 32;
    auto chain = object_fifos<Chunk>(p, "link", count + 1);
    for (int i = 0; i < count; ++i) Worker{p, {"stage", i}, copy_body, chain[i].cons(), chain[i + 1].prod()};
    fill_and_drain<1024>(p, chain[0], chain[count]);
  }
};

}  // namespace libsteel::test

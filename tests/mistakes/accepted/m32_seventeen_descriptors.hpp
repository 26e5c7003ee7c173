// Seventeen transfers, with no wait, on a shim with sixteen descriptors.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M32 : Mistake {
  template <bool>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](In<Array<std::int32_t, 16, 256>> a, Out<Ints<4096>> c) {
              base.out.drain(c);
              for (int i = 15; i >= 0; --i) base.in.fill(a, a.pattern().at(0, i));
            }};
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[(15 - i / 256) * 256 + i % 256];
  }
};

}  // namespace libsteel::test

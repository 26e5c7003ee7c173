// Each fill's group is finished at once. No descriptor can be freed by hand, so none is freed early.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M34 : Mistake {
  template <bool>
  static constexpr void design(Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](Sequence& host, In<Array<std::int32_t, 3, 4096>> a, Out<Ints<12288>> c) {
              base.out.drain(c);
              for (int i = 2; i >= 0; --i) {
                const TaskGroup group{host};
                base.in.fill(a, a.pattern().at(0, i), group);
                group.finish();
              }
            }};
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[(2 - i / 4096) * 4096 + i % 4096];
  }
};

}  // namespace libsteel::test

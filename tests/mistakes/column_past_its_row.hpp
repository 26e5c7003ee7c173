// A column leaves its row, though not its object.
// error: worker 'A' uses index 16 on an axis of fifo 'in', which has 16 elements
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct ColumnPastItsRow : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<1024, 1024, Array<std::int32_t, 16, 16>>(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto row : core.loop(16))
        for (auto column : core.loop(16)) y(row, column) = x(row / 2, Wrong ? column + 1 : column + 0);
      from.release();
      to.release();
    });
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[i / 256 * 256 + i % 256 / 32 * 16 + i % 16];
  }
};

}  // namespace libsteel::test

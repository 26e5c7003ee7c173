// A skip connection is shallower than the branch that it skips.
// error: fifo 'skip' needs depth 4, has 2
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M19 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    skip_connection(p, 4, Wrong ? 2 : 4, {0, 3});
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) {
    return input[i] + folded(input, i / 1024 * 4, 4, i);
  }
};

}  // namespace libsteel::test

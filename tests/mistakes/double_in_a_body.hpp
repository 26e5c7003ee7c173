// A traced value meets a double, in which no core computes.
// error: cores do not compute in double
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct DoubleInABody : Mistake {
  static constexpr bool type_error = true;

  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(Chunk::size)) y[i] = x[i] * std::conditional_t<Wrong, double, float>{0.5F};
      from.release();
      to.release();
    });
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return input[i] / 2; }
};

}  // namespace libsteel::test

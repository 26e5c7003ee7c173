// A DMA is asked to transpose bytes.
// error: is not in whole 4-byte words
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M35 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    using Element = std::conditional_t<Wrong, std::int8_t, std::int32_t>;
    const Copier<Array<Element, 256>> base{p};
    Runtime{p, [&](In<Array<Element, 1024>> a, Out<Array<Element, 1024>> c) {
              base.in.fill(a, {0, {32, 32}, {1, 32}});
              base.out.drain(c);
            }};
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return input[i % 32 * 32 + i / 32]; }
};

}  // namespace libsteel::test

// A kernel is declared on another element type.
// error: a kernel is declared with one type and given another
// error: Array<float, 256>
// error: Array<int, 256>
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M24 : Mistake {
  static constexpr bool type_error = true;

  template <bool Wrong>
  static constexpr void design(Program& p) {
    using Declared = std::conditional_t<Wrong, Array<float, 256>, Chunk>;
    const Kernel<const Declared, Chunk> copy{"copy", source_text(R"(
      extern "C" void copy(const int32_t* x, int32_t* y) { for (int i = 0; i < 256; ++i) y[i] = x[i]; }
    )")};
    one_worker(p, [&](Core&, auto from, auto to) {
      auto x = from.acquire();
      copy(x, to.acquire());
      from.release();
      to.release();
    });
  }
};

}  // namespace libsteel::test

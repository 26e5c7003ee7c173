// Nothing asks to wait for the drain.
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M16 : Mistake {
  template <bool>
  static constexpr void design(Program& p) {
    one_worker(p, copy_body);
  }
};

}  // namespace libsteel::test

// An offset is given in bytes.
// error: has a piece at offset 1024, outside its 512 elements; offsets count elements, not bytes
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M04 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    fan(p, Wrong ? 1024 : 256, 256);
  }
};

}  // namespace libsteel::test

// A transfer ends inside an object.
// error: fills fifo 'in' with 1000 elements, which is not a multiple of its objects of 256
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M15 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<Wrong ? 1000 : 1024>(p, copy_body);
  }
};

}  // namespace libsteel::test

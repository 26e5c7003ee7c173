// A worker folds four objects, and gets three.
// error: fifo 'in' is filled with 3 objects and needs 4 objects
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct M12 : Mistake {
  template <bool Wrong>
  static constexpr void design(Program& p) {
    one_worker<Wrong ? 768 : 1024, 256>(p, fold_body(4));
  }

  static constexpr std::int32_t expected(const std::int32_t* input, int i) { return folded(input, 0, 4, i); }
};

}  // namespace libsteel::test

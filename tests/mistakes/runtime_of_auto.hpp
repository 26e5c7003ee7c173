// A Runtime's body does not state its arguments.
// error: a Runtime's body takes In, Out, InOut and ScalarIn arguments, not auto
#pragma once

#include "mistakes/mistake.hpp"

namespace libsteel::test {

struct RuntimeOfAuto : Mistake {
  static constexpr bool type_error = true;

  template <bool Wrong>
  static constexpr void design(Program& p) {
    const Copier<Chunk> copier{p};
    if constexpr (Wrong) {
      Runtime{p, [&](auto a) { copier.in.fill(a); }};
    } else {
      fill_and_drain<1024>(p, copier.in, copier.out);
    }
  }
};

}  // namespace libsteel::test

#pragma once

#include "expr/routines/routines.hpp"

#include <steel/expr/evaluate.hpp>

#include <vector>

namespace libsteel::api::expr::detail {

/// A module's code for one call: inlined, checked, and without the operations that change nothing on the host.
///
/// `attention` has its mask, if any, as its list. `slice_rows` and `pick_rows` of weights have their slot, and no `a`.
struct Program {
  struct Facts {
    Index rows, columns;
    Index number;  ///< its value, if it follows from integer arguments and constants
    int uses = 0;
    bool is_needed = false;
  };

  ir::Code code;
  std::vector<Facts> facts;  ///< by operation

  /// Throws `Error` if the arguments do not fit.
  Program(const Module& module, std::span<const Strided> arguments);

  [[nodiscard]] bool is_real(int id) const { return ir::traits(code.ops[id].type).is_float; }

 private:
  void look_through();
  void count_uses();
};

}  // namespace libsteel::api::expr::detail

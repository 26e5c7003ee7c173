#pragma once

#include <steel/ir/design.hpp>

#include <string>

namespace libsteel::backend {

/// C++ for `design.programs[program]`: one source for a core's compiler and, with `STEEL_SIMULATED`, for the host's.
/// It holds no address, lock id or depth, so it does not change with placement. No kernel's rounding may be
/// `automatic`: see `with_rounding_decided`.
std::string generate_core(const ir::Design& design, int program);

}  // namespace libsteel::backend

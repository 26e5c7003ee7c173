#pragma once

#include "backend/cores/kernel_code.hpp"

#include <steel/ir/design.hpp>

namespace libsteel::backend {

/// Throws `Error` if the host's build of a program's kernels shows that no NPU could run them: they call a function
/// that Peano's libraries lack, or their static data and stack cannot fit a core that runs the program.
void check_fits_npu(const ir::Design& design, int program, const KernelCode& code);

}  // namespace libsteel::backend

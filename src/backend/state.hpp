#pragma once

#include <steel/ir/design.hpp>

namespace libsteel::backend {

/// Whether a call's result may depend on what an earlier call left in a variable, a buffer or a fifo. The static data
/// of kernels is not looked at here.
///
/// Memory with no initial values holds junk after a configuration, so a right program relies on what is in it only if
/// it can tell a first call from a later one. Any other such memory is scratch.
bool carries_state(const ir::Design& design);

}  // namespace libsteel::backend

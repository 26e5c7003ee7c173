#pragma once

#include <steel/ir/design.hpp>

namespace libsteel::formats {

/// Gives a design of format version 1 the stock kernels of that release, and marks its sequences as old.
void migrate_from_version_1(ir::Design& design);

}  // namespace libsteel::formats

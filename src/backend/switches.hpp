#pragma once

#include "formats/cdo.hpp"

#include <steel/ir/design.hpp>

namespace libsteel::backend {

/// Appends, switch by switch: circuits, packet masters, then packet slaves with their slots.
void configure_switches(const ir::Design& design, formats::Configuration& out);

}  // namespace libsteel::backend

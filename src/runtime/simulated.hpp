#pragma once

#include "backend/binaries.hpp"
#include "sim/simulator.hpp"

namespace libsteel::api::host {

/// What the simulator is given for a design, with the default options.
sim::Setup simulator_setup(const ir::Design& design, const backend::CoreBinaries& binaries);

}  // namespace libsteel::api::host

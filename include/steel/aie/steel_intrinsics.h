// What the device's compiler gives every translation unit without an include, for the host. It is forced into every
// core, so it includes no C++ standard header and instantiates nothing.
#pragma once

#include "steel_aie/accumulators.hpp"
#include "steel_aie/annotations.hpp"
#include "steel_aie/comparisons.hpp"
#include "steel_aie/core.hpp"
#include "steel_aie/intrinsics.hpp"
#include "steel_aie/ports.hpp"
#include "steel_aie/raw.hpp"
#include "steel_aie/scalars.hpp"
#include "steel_aie/tables.hpp"

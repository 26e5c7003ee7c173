// The name of Peano's forced header for npu1, which some kernels include themselves.
#pragma once

#include "steel_intrinsics.h"

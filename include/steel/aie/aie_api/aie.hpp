// AMD's AIE API for the host: see docs/aie-api.md.
#pragma once

// Kernels count on AMD's header to bring these in.
#include <array>
#include <cassert>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "accum.hpp"
#include "arithmetic.hpp"
#include "multiply.hpp"
#include "vector.hpp"

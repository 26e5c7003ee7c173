// AMD's AIE API for the host: see docs/aie-api.md.
#pragma once

// Kernels count on AMD's header to bring these in.
#include <array>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

// They also call the C library's mathematics. libstdc++'s wrapper of it would take longer to parse than all of this
// API.
#ifndef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#endif

#include "accum.hpp"
#include "arithmetic.hpp"
#include "block_vector.hpp"
#include "circular.hpp"
#include "elementary.hpp"
#include "fft.hpp"
#include "iterator.hpp"
#include "lut.hpp"
#include "mask.hpp"
#include "mmul.hpp"
#include "multiply.hpp"
#include "operators.hpp"
#include "shuffle.hpp"
#include "vector.hpp"

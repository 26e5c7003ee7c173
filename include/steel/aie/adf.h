// AMD's ADF graphs, on steel: see docs/adf.md.
#pragma once

#include <aie_api/aie.hpp>

#ifndef __AIENGINE__
#include "aie_api/symmetric.hpp"
#endif
#include "steel_adf/buffers.hpp"
#include "steel_adf/parameters.hpp"
#include "steel_adf/streams.hpp"
#include "steel_adf/unsupported.hpp"
#include "steel_adf/windows.hpp"

// For a class's `registerKernelClass`. Every array that its constructor is given lies in the core's memory anyway.
#define REGISTER_PARAMETER(...) static_cast<void>(0)
#ifdef STEEL_ADF_CORE
#define REGISTER_FUNCTION(...) static_cast<void>(0)
#else
#define REGISTER_FUNCTION(...) \
  ::steel_adf::register_method(#__VA_ARGS__, decltype(::steel_adf::signature_of(&__VA_ARGS__)){})

// A graph's own `main` is usually kept for the simulators.
#ifndef __AIESIM__
#define __AIESIM__ 1
#endif

#include "steel_adf/constraints.hpp"
#include "steel_adf/graph.hpp"
#include "steel_adf/io.hpp"
#endif

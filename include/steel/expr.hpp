#pragma once

// Array functions: one formula, which `evaluate` runs on the host, `Function` on a device, and `traced` turns into a
// design.
#include <steel/expr/evaluate.hpp>
#include <steel/expr/function.hpp>
#include <steel/expr/layers.hpp>
#include <steel/expr/recording.hpp>
#include <steel/expr/registry.hpp>
#include <steel/expr/traced.hpp>
#include <steel/steel.hpp>

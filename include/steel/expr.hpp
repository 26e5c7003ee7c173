#pragma once

// Array expressions: one function, which `evaluate` runs on the host and `traced` turns into a design.
#include <steel/expr/evaluate.hpp>
#include <steel/expr/layers.hpp>
#include <steel/expr/registry.hpp>
#include <steel/expr/traced.hpp>
#include <steel/steel.hpp>

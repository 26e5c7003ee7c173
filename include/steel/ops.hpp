#pragma once

/// Stock kernels, algorithms and operators.

#include <steel/ops/operator.hpp>
#include <steel/ops/stock.hpp>

#pragma once

/// Stock kernels, algorithms and operators.

#include <steel/ops/gemm.hpp>
#include <steel/ops/kernels.hpp>
#include <steel/ops/operator.hpp>
#include <steel/ops/stock.hpp>

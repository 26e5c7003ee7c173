#pragma once

/// Stock kernels, algorithms and operators.

#include <steel/ops/algorithms.hpp>
#include <steel/ops/attention.hpp>
#include <steel/ops/conv2d.hpp>
#include <steel/ops/elementwise.hpp>
#include <steel/ops/gemm.hpp>
#include <steel/ops/gemv.hpp>
#include <steel/ops/kernels.hpp>
#include <steel/ops/operator.hpp>
#include <steel/ops/rope.hpp>
#include <steel/ops/rows.hpp>
#include <steel/ops/stock.hpp>
#include <steel/ops/transpose.hpp>

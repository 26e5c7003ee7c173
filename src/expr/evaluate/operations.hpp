#pragma once

#include "expr/evaluate/dense.hpp"

#include <steel/expr/module.hpp>

/// The operations that are not row-wise, on operands that `Inference` has accepted.
namespace libsteel::api::expr::detail {

struct WeightsState;

// arrange.cpp
Dense counted(Index rows, Index columns);
Dense columns_of(const Dense& x, Index first, Index count);
Dense below(const Dense& top, const Dense& bottom);
Dense beside(const Dense& left, const Dense& right);
Dense transposed(const Dense& x, bool is_real);
Dense picked(const Dense& table, const Dense& indices);
Dense picked(const WeightsState& table, const Dense& indices);
Dense rows_of(const WeightsState& table, Index first, Index count);

// products.cpp. Unless `is_real`, `linear` and `convolve` have `int8` values on both sides.
Dense product(const Dense& a, const Dense& b, bool is_real);
Dense linear(const Dense& x, const WeightsState& weights, bool is_real);
Dense convolved(const Dense& pixels, const WeightsState& filters, const Window& window, bool is_real);

// pooling.cpp
Dense max_pooled(const Dense& pixels, const Window& window, bool is_real);
Dense average_pooled(const Dense& pixels, const Window& window);

// attention.cpp. `mask` may be null.
Dense rotated(const Dense& x, const Dense& positions, const Rotation& rotation);
Dense attended(const Dense& q, const Dense& k, const Dense& v, const Dense* mask, const AttentionOptions& options);

}  // namespace libsteel::api::expr::detail

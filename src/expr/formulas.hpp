#pragma once

#include <cstddef>

namespace libsteel::api::expr::detail {

/// Applies the stock kernels' formula of that name to each value.
void apply_formula(const char* name, float* values, std::ptrdiff_t count);

}  // namespace libsteel::api::expr::detail

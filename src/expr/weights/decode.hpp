#pragma once

#include <steel/base/namespace.hpp>

#include <cstdint>

/// The numbers that packed weights stand for.
namespace libsteel::api::expr::detail {

struct WeightsState;

/// `count` rows from row `first` on, row-major.
void decode_rows(const WeightsState& weights, std::int64_t first, std::int64_t count, float* to);

/// The same rows column-major, which is faster. Each column starts `stride` floats after the one before.
void decode_columns(const WeightsState& weights, std::int64_t first, std::int64_t count, float* to,
                    std::int64_t stride);

/// The product of each of those rows with `x`. It stores no decoded row.
void multiply_row(const WeightsState& weights, std::int64_t first, std::int64_t count, const float* x, float* to);

}  // namespace libsteel::api::expr::detail

// Reads the layout of <steel/kernels/packing.hpp>, a tile of 8 rows by 64 columns at a time.
#include "expr/weights/decode.hpp"

#include "expr/routines/routines.hpp"
#include "expr/state.hpp"
#include "expr/weights/segment.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace libsteel::api::expr::detail {
namespace {

/// Some rows and columns of a decoded tile, in which a column takes 8 floats.
struct Part {
  const float* values;
  std::int64_t row, column;  ///< where it belongs among the rows that were asked for
  int rows, columns;
};

void for_each_part(const WeightsState& weights, std::int64_t first, std::int64_t count, const auto& visit) {
  const Outline& outline = weights.outline;
  const Packing packing = packing_of(outline.format);
  const auto bytes = weights.packed();
  const std::uint8_t* const end = bytes.get() + packed_bytes(packing, outline.rows, outline.columns);
  const auto decode_tile = routines()->decode_tile;
  alignas(64) float values[tile_size];
  for (std::int64_t row = first, rows = 0; row < first + count; row += rows) {
    rows = std::min(8 - row % 8, first + count - row);
    const std::uint8_t* unit = bytes.get() + row / packing.band * band_bytes(packing, outline.columns);
    const int sets = packing.band / 8, set = static_cast<int>(row % packing.band / 8), slices = packing.depth / 64;
    int slice = 0;
    for (std::int64_t column = 0; column < outline.columns; column += 64) {
      // The processor's own prefetcher falls behind, since the reads come in bursts.
      if (constexpr int ahead = 4096; slice == 0 && end - unit >= ahead + packing.unit_bytes)
        for (int line = 0; line < packing.unit_bytes; line += 64) __builtin_prefetch(unit + ahead + line);
      decode_tile(outline.format, unit, slice * sets + set, values);
      visit(Part{values + row % 8, row - first, column, static_cast<int>(rows),
                 static_cast<int>(std::min<std::int64_t>(64, outline.columns - column))});
      if (++slice == slices) slice = 0, unit += packing.unit_bytes;
    }
  }
}

}  // namespace

void decode_rows(const WeightsState& weights, std::int64_t first, std::int64_t count, float* to) {
  for_each_part(weights, first, count, [&](const Part& part) {
    for (int row = 0; row < part.rows; ++row) {
      float* const line = to + (part.row + row) * weights.outline.columns + part.column;
      for (int column = 0; column < part.columns; ++column) line[column] = part.values[8 * column + row];
    }
  });
}

void decode_columns(const WeightsState& weights, std::int64_t first, std::int64_t count, float* to,
                    std::int64_t stride) {
  for_each_part(weights, first, count, [=](const Part part) {
    float* const corner = to + part.column * stride + part.row;
    const auto copy = [&](std::size_t rows) {
      for (int column = 0; column < part.columns; ++column)
        std::memcpy(corner + column * stride, part.values + 8 * column, rows * sizeof(float));
    };
    part.rows == 8 ? copy(8) : copy(part.rows);  // a constant size needs no call
  });
}

void multiply_row(const WeightsState& weights, std::int64_t first, std::int64_t count, const float* x, float* to) {
  // Each element of `x` is repeated for the 8 rows of a tile, so that a tile's products are element-wise.
  const std::int64_t columns = weights.outline.columns;
  std::vector<float> spread(8 * columns);
  for (std::int64_t column = 0; column < columns; ++column) std::fill_n(&spread[8 * column], 8, x[column]);
  const auto add_products = routines()->add_products;
  alignas(64) float sums[tile_size];
  for_each_part(weights, first, count, [&](const Part& part) {
    const std::int64_t skipped = (first + part.row) % 8;
    if (part.column == 0) std::fill_n(sums, tile_size, 0.0F);
    add_products(part.values - skipped, &spread[8 * part.column], sums, 8 * part.columns);
    if (part.column + part.columns < columns) return;
    for (int half = tile_size / 2; half >= 8; half /= 2)
      for (int i = 0; i < half; ++i) sums[i] += sums[half + i];
    std::copy_n(sums + skipped, part.rows, to + part.row);
  });
}

}  // namespace libsteel::api::expr::detail

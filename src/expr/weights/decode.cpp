// Reads the layout of <steel/kernels/packing.hpp>, a tile of 8 rows by 64 columns at a time.
#include "expr/weights/decode.hpp"

#include "expr/state.hpp"
#include "expr/weights/half.hpp"
#include "expr/weights/segment.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace libsteel::api::expr::detail {
namespace {

using Bytes = const std::uint8_t* __restrict;

constexpr int tile_size = 8 * 64;

std::uint16_t half_at(Bytes section, int index) {
  std::uint16_t half = 0;
  std::memcpy(&half, section + 2 * index, 2);
  return half;
}

void decode_plain(Format format, Bytes unit, float* __restrict to) {
  if (format == Format::f32) {
    std::memcpy(to, unit, tile_size * sizeof(float));
  } else if (format == Format::bf16) {
    for (int i = 0; i < tile_size; ++i) to[i] = std::bit_cast<float>(std::uint32_t{half_at(unit, i)} << 16);
  } else if (format == Format::f16) {
    for (int i = 0; i < tile_size; ++i) to[i] = from_half(half_at(unit, i));
  } else {
    for (int i = 0; i < tile_size; ++i) to[i] = static_cast<std::int8_t>(unit[i]);
  }
}

/// Byte i of the result is bit i of `byte`.
constexpr std::uint64_t spread_bits(std::uint64_t byte) {
  return (((byte * 0x0101010101010101U) & 0x8040201008040201U) + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U;
}

void unpack_quants(const Packing& packing, Bytes unit, int tile, std::int8_t* __restrict to) {
  if (packing.bits == 8) return (void)std::memcpy(to, unit + tile_size * tile, tile_size);
  Bytes nibbles = unit + tile_size / 2 * tile;
  for (int i = 0; i < tile_size / 2; ++i) {
    to[2 * i] = static_cast<std::int8_t>(nibbles[i] & 15);
    to[2 * i + 1] = static_cast<std::int8_t>(nibbles[i] >> 4);
  }
  for (int bit = 4; bit < packing.bits; ++bit) {
    Bytes plane = unit + packing.planes + (bit - 4) * packing.band * packing.depth / 8 + 64 * tile;
    for (int column = 0; column < 64; ++column) {
      std::uint64_t rows = 0;
      std::memcpy(&rows, to + 8 * column, 8);
      rows |= spread_bits(plane[column]) << bit;
      std::memcpy(to + 8 * column, &rows, 8);
    }
  }
}

void decode_groups(Format format, const Packing& packing, Bytes unit, int tile, float* __restrict to) {
  std::int8_t quants[tile_size];
  unpack_quants(packing, unit, tile, quants);
  const int groups = 64 / packing.group, set = tile % (packing.band / 8), zero = zero_point(format);
  const auto read = [&](int section, int factors, int group, float* numbers) {
    const int first = 8 * (tile * groups + group);
    if (packing.has_factors) {
      for (int row = 0; row < 8; ++row)
        numbers[row] = static_cast<float>(static_cast<std::int8_t>(unit[section + first + row])) *
                       from_half(half_at(unit + packing.factors, factors + 8 * set + row));
    } else {
      for (int row = 0; row < 8; ++row) numbers[row] = from_half(half_at(unit + section, first + row));
    }
  };
  for (int i = 0; i < tile_size; ++i) to[i] = static_cast<std::int8_t>(quants[i] - zero);
  for (int group = 0; group < groups; ++group) {
    float scales[8], minima[8] = {};
    read(packing.scales, 0, group, scales);
    if (packing.has_minima) read(packing.minima, packing.band, group, minima);
    // Adding -0 changes nothing, not even a zero's sign.
    if (!packing.has_minima || packing.has_factors)
      for (float& minimum : minima) minimum = -minimum;
    for (int column = 0; column < packing.group; ++column, to += 8)
      for (int row = 0; row < 8; ++row) to[row] = to[row] * scales[row] + minima[row];
  }
}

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
  float values[tile_size];
  for (std::int64_t row = first, rows = 0; row < first + count; row += rows) {
    rows = std::min(8 - row % 8, first + count - row);
    const std::uint8_t* unit = bytes.get() + row / packing.band * band_bytes(packing, outline.columns);
    const int sets = packing.band / 8, set = static_cast<int>(row % packing.band / 8), slices = packing.depth / 64;
    int slice = 0;
    for (std::int64_t column = 0; column < outline.columns; column += 64) {
      if (packing.group == 0)
        decode_plain(outline.format, unit, values);
      else
        decode_groups(outline.format, packing, unit, slice * sets + set, values);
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

}  // namespace libsteel::api::expr::detail

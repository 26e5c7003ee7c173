#include "runtime/plane.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace libsteel::api::host {
namespace {

using Index = std::int64_t;
using Vector = std::uint8_t __attribute__((vector_size(16)));

/// Tile by tile, so that each cache line is used whole.
void for_each_tile(const Plane& from, const Plane& to, Index side, const auto& copy) {
  for (Index top = 0; top < from.rows; top += side) {
    for (Index left = 0; left < from.columns; left += side) {
      const auto tile = [&](const Plane& all) {
        return Plane{all.at(top, left), std::min(side, all.rows - top), std::min(side, all.columns - left),
                     all.row_stride, all.column_stride};
      };
      copy(tile(from), tile(to));
    }
  }
}

/// `bytes` is a constant for the common sizes.
void copy_elements(const Plane from, const Plane to, auto bytes) {
  for (Index row = 0; row < from.rows; ++row)
    for (Index column = 0; column < from.columns; ++column)
      std::memcpy(to.at(row, column), from.at(row, column), bytes);
}

/// The elements of the first or the second halves of two vectors, in turn.
template <int Bytes, int Half, int... I>
Vector zip(Vector a, Vector b, std::integer_sequence<int, I...> /*each byte*/) {
  return __builtin_shufflevector(a, b, I / Bytes % 2 * 16 + Half * 8 + I / Bytes / 2 * Bytes + I % Bytes...);
}

/// Zipping the first half of a square's rows with the second, once for each bit of its side, transposes it.
template <int Bytes, std::size_t Side = sizeof(Vector) / Bytes>
void turn_square(std::array<Vector, Side>& rows) {
#pragma GCC unroll 4
  for (std::size_t bit = 1; bit < Side; bit *= 2) {
    const std::array<Vector, Side> before = rows;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Side / 2; ++i) {
      rows[2 * i] = zip<Bytes, 0>(before[i], before[Side / 2 + i], std::make_integer_sequence<int, 16>{});
      rows[2 * i + 1] = zip<Bytes, 1>(before[i], before[Side / 2 + i], std::make_integer_sequence<int, 16>{});
    }
  }
}

constexpr Index tile_bytes = 128;

/// A whole tile whose columns have no gaps, into one whose rows have none. It goes through a buffer, since lines that
/// lie a power of two apart push each other out of the cache.
template <int Bytes>
void turn_tile(const Plane from, const Plane to) {
  constexpr Index side = tile_bytes / Bytes, square = sizeof(Vector) / Bytes, across = side / square;
  Vector turned[side][across];
  for (Index column = 0; column < across; ++column) {
    for (Index row = 0; row < side; row += square) {
      std::array<Vector, square> lines;
      for (Index i = 0; i < square; ++i) std::memcpy(&lines[i], from.at(row, column * square + i), sizeof(Vector));
      turn_square<Bytes>(lines);
      for (Index i = 0; i < square; ++i) turned[row + i][column] = lines[i];
    }
  }
  for (Index row = 0; row < side; ++row) std::memcpy(to.at(row, 0), turned[row], tile_bytes);
}

template <int Bytes>
void copy_tiles(const Plane& from, const Plane& to) {
  constexpr Index side = tile_bytes / Bytes;
  const bool turns = from.row_stride == Bytes && to.column_stride == Bytes;
  for_each_tile(from, to, side, [&](const Plane& source, const Plane& target) {
    if (turns && source.rows == side && source.columns == side) return turn_tile<Bytes>(source, target);
    copy_elements(source, target, std::integral_constant<int, Bytes>{});
  });
}

void copy_to_rows(const Plane& from, const Plane& to, int bytes) {
  if (from.column_stride == bytes && to.column_stride == bytes) {
    for (Index row = 0; row < from.rows; ++row) std::memcpy(to.at(row, 0), from.at(row, 0), from.columns * bytes);
    return;
  }
  if (bytes == 1) return copy_tiles<1>(from, to);
  if (bytes == 2) return copy_tiles<2>(from, to);
  if (bytes == 4) return copy_tiles<4>(from, to);
  if (bytes == 8) return copy_tiles<8>(from, to);
  for_each_tile(from, to, 32, [&](const Plane& source, const Plane& target) { copy_elements(source, target, bytes); });
}

}  // namespace

void copy_plane(const Plane& from, const Plane& to, int bytes) {
  const bool by_columns = to.columns == 1 || (to.row_stride == bytes && to.column_stride != bytes);
  if (by_columns) return copy_to_rows(from.transposed(), to.transposed(), bytes);
  copy_to_rows(from, to, bytes);
}

}  // namespace libsteel::api::host

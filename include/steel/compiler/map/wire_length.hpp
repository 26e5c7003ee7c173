#pragma once

#include <steel/target/target.hpp>

#include <cstdint>

/// Estimates of wiring, on sets of tiles that are held as bits: a byte for each column, a bit for each row.
namespace libsteel::passes {

using TileSet = std::uint64_t;

/// A tile's index is its bit in such a set. Each column has `column_stride` of them, of which the first six are tiles.
inline constexpr int column_stride = 8, tile_indices = Target::max_columns * column_stride;

constexpr int tile_index_of(Coord tile) { return tile.col * column_stride + tile.row; }
constexpr Coord tile_at(int tile_index) { return {tile_index / column_stride, tile_index % column_stride}; }

/// The switches in a tree through `tiles`, with one trunk along a row and a branch in each column. Exact for two.
constexpr int tree_size(TileSet tiles) {
  const int first = __builtin_ctzll(tiles) / column_stride, last = (63 - __builtin_clzll(tiles)) / column_stride;
  if (first == last) return 64 - __builtin_clzll(tiles) - __builtin_ctzll(tiles);

  // The trunk is the row with the most tiles, but not that of the memory tiles, which have no links sideways.
  constexpr TileSet row_zero = 0x0101010101010101;
  int trunk = 2, most = __builtin_popcountll(tiles & row_zero << 2);
  for (int row = 3; row <= Target::rows; ++row) {
    const int count = __builtin_popcountll(tiles & row_zero << row % Target::rows);
    if (count <= most) continue;
    most = count;
    trunk = row % Target::rows;
  }
  int size = last - first + 1;
  for (TileSet rest = tiles & ~(row_zero << trunk); rest != 0;) {
    const int shift = __builtin_ctzll(rest) & ~7;
    const auto rows = static_cast<unsigned>(rest >> shift & 0xFF) | 1U << trunk;
    size += 31 - __builtin_clz(rows) - __builtin_ctz(rows);
    rest &= ~(TileSet{0xFF} << shift);
  }
  return size;
}

constexpr int columns_crossed(TileSet tiles) {
  return (63 - __builtin_clzll(tiles)) / column_stride - __builtin_ctzll(tiles) / column_stride;
}

}  // namespace libsteel::passes

#pragma once

#include <steel/dsl/tensor_access_pattern.hpp>

/// IRON's three tilers: lists of patterns that together visit a matrix.
namespace libsteel::api {

struct RowsAndColumns {
  int rows = 1;
  int cols = 1;
};

struct TilingOrder {
  bool tile_col_major = false;   ///< the order inside a tile
  bool group_col_major = false;  ///< the order of the tiles in a pattern
  bool iter_col_major = false;   ///< the order of the patterns
  bool allow_partial = false;    ///< the last groups may have fewer tiles
  int pattern_repeat = 1;
};

template <class A>
concept StaticMatrix = StaticArray<A> && A::rank == 2;

}  // namespace libsteel::api

namespace libsteel::detail {

/// The first tile of each group along an axis: groups fill the gaps of one block before they move to the next.
constexpr base::Vec<int> group_starts(int tiles, int repeats, int step) {
  base::Vec<int> starts;
  for (std::int64_t block = 0; block < tiles; block += std::int64_t{repeats} * step)
    for (auto first = static_cast<int>(block); first < block + step && first < tiles; ++first) starts.push(first);
  return starts;
}

}  // namespace libsteel::detail

namespace libsteel::api {

/// Each pattern visits `repeats` tiles on each axis, `steps` tiles apart.
template <StaticMatrix A>
constexpr base::Vec<TensorAccessPattern<A>> step_tiler(RowsAndColumns tile, RowsAndColumns repeats,
                                                       RowsAndColumns steps, TilingOrder order = {}) {
  const bool positive =
      repeats.rows > 0 && repeats.cols > 0 && steps.rows > 0 && steps.cols > 0 && order.pattern_repeat > 0;
  const auto tiles = TensorAccessPattern<A>{}
                         .tile({tile.rows, tile.cols})
                         .provided(positive, "a tiler's count or step is not positive");
  if (tiles.problem() != nullptr) return {tiles};
  const auto along = [&](const TensorAccessPattern<A>& pattern, int axis, int first, int count, int step) {
    const auto room = (tiles.size(axis).constant() - first + step - 1) / step;
    return pattern.slice(axis, first, order.allow_partial && room < count ? room : count, step);
  };
  const base::Vec<int> rows = detail::group_starts(A::extents[0] / tile.rows, repeats.rows, steps.rows);
  const base::Vec<int> cols = detail::group_starts(A::extents[1] / tile.cols, repeats.cols, steps.cols);
  const int outer = order.group_col_major ? 1 : 0, inner = order.tile_col_major ? 1 : 0;

  base::Vec<TensorAccessPattern<A>> patterns;
  for (int i = 0; i < rows.size() * cols.size(); ++i) {
    const int row = rows[order.iter_col_major ? i % rows.size() : i / cols.size()];
    const int col = cols[order.iter_col_major ? i / rows.size() : i % cols.size()];
    const auto group = along(along(tiles, 0, row, repeats.rows, steps.rows), 1, col, repeats.cols, steps.cols);
    patterns.push(group.permute({outer, 1 - outer, 2 + inner, 3 - inner}).repeat(order.pattern_repeat));
  }
  return patterns;
}

/// Each pattern visits a block of neighbouring tiles, tile by tile.
template <StaticMatrix A>
constexpr base::Vec<TensorAccessPattern<A>> group_tiler(RowsAndColumns tile, RowsAndColumns group,
                                                        TilingOrder order = {}) {
  return step_tiler<A>(tile, group, {}, order);
}

/// Each pattern visits one tile.
template <StaticMatrix A>
constexpr base::Vec<TensorAccessPattern<A>> simple_tiler(RowsAndColumns tile = {A::extents[0], A::extents[1]},
                                                         TilingOrder order = {}) {
  return step_tiler<A>(tile, {}, {}, order);
}

}  // namespace libsteel::api

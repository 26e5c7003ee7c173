#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/element.hpp>
#include <steel/target/tile.hpp>

#include <cstdint>

namespace steel::expr {

/// What a function asks of the array. A stream is an argument with as many rows as the result.
struct Demand {
  std::int64_t rows = 0;  ///< or `ir::dynamic_extent`
  int unit = 1;           ///< the fewest rows that are whole words in every stream and in the result
  int streams = 0;
  std::int64_t widest = 0;                   ///< the most columns of a stream or the result
  std::int64_t in_bytes = 0, out_bytes = 0;  ///< of one row, over all streams, and of the result
  std::int64_t resident_bytes = 0;           ///< of the other arguments, which every core holds
  std::int64_t stack_bytes = 0;

  [[nodiscard]] constexpr int channels() const { return streams + (resident_bytes > 0 ? 1 : 0); }
  /// A memory tile has the channels to split one stream. Several are joined, and each core of a group sees all the
  /// group's rows.
  [[nodiscard]] constexpr bool joined() const { return streams > 1; }
};

/// Each of `groups` takes a run of blocks from the host. A block has `rows` rows for each of its `cores`.
struct Tiling {
  int rows = 0;  ///< 0 if nothing fits
  int cores = 0;
  int groups = 0;
  int depth = 0;

  [[nodiscard]] constexpr int block() const { return rows * cores; }
};

/// The one place that decides sizes. It gives up double buffering, and then cores, until a tile fits.
constexpr Tiling choose_tiling(const Demand& demand, Target target) {
  using base::divide_up, base::larger, base::smaller;
  constexpr std::int64_t tile_elements = 4096, table_and_padding = 1024;
  constexpr std::int64_t most_rows = 64;  // so that one descriptor can repeat a row to fill a block
  const std::int64_t room = hw::resources(hw::TileKind::compute).memory_bytes - table_and_padding - demand.stack_bytes -
                            demand.resident_bytes;
  const bool known = demand.rows != ir::dynamic_extent;
  // To join more than two streams, a group takes a second memory tile.
  std::int64_t groups =
      larger(1, smaller(2 * target.columns / demand.channels(), target.columns / (demand.streams > 2 ? 2 : 1)));

  for (const int most_cores : {Target::core_rows, 2, 1}) {
    const std::int64_t cores = known ? smaller<std::int64_t>(most_cores, demand.rows / demand.unit) : most_cores;
    for (const int depth : {2, 1}) {
      const std::int64_t row_bytes = depth * (demand.in_bytes * (demand.joined() ? cores : 1) + demand.out_bytes);
      std::int64_t rows = smaller(most_rows, divide_up(tile_elements, demand.widest));
      if (known) rows = smaller(rows, divide_up(demand.rows, groups * cores));
      rows = smaller(divide_up<std::int64_t>(rows, demand.unit), room / row_bytes / demand.unit) * demand.unit;
      if (rows <= 0) continue;
      if (known) groups = smaller(groups, divide_up(demand.rows, rows * cores));
      return {static_cast<int>(rows), static_cast<int>(cores), static_cast<int>(groups), depth};
    }
  }
  return {};
}

}  // namespace steel::expr

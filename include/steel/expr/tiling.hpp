#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/element.hpp>
#include <steel/target/estimate.hpp>

#include <cstdint>

namespace libsteel::api::expr {

/// What a function asks of the array. A stream is an argument with as many rows as the result.
struct Demand {
  std::int64_t rows = 0;  ///< or `ir::dynamic_extent`
  int unit = 1;           ///< the fewest rows that are whole words in every stream and in the result
  int streams = 0;
  std::int64_t widest = 0;                   ///< the most columns of a stream or the result
  std::int64_t in_bytes = 0, out_bytes = 0;  ///< of one row, over all streams, and of the result
  std::int64_t resident_bytes = 0;           ///< of the other arguments, which every core holds
  std::int64_t stack_bytes = 0;
  std::int64_t operations = 0;  ///< at most so many for each element of the widest row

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

/// The estimate for one row, with every weight used once in it.
constexpr double cycles_per_row(const Demand& demand, const Tiling& tiling, Target target) {
  const auto of_tile = [&](std::int64_t each) { return static_cast<std::uint64_t>(each * tiling.rows); };
  const auto of_block = [&](std::int64_t each) { return static_cast<double>(each * tiling.block()); };
  cost::Round round;
  round.work.load = of_tile(demand.in_bytes + demand.resident_bytes);
  round.work.store = of_tile(demand.out_bytes);
  round.work.arithmetic = of_tile(4 * demand.operations * demand.widest + 2 * demand.resident_bytes);
  round.work.calls = 1;
  round.lock_operations = 2 * (demand.streams + 1);
  round.stream_bytes = of_block(base::larger(demand.in_bytes, demand.out_bytes));
  round.dram_read_bytes = of_block(demand.in_bytes * tiling.groups);
  round.dram_written_bytes = of_block(demand.out_bytes * tiling.groups);
  const std::int64_t seen_bytes = demand.in_bytes * (demand.joined() ? tiling.cores : 1);
  round.exposed_bytes = tiling.depth == 1 ? static_cast<double>(of_tile(seen_bytes + demand.out_bytes)) : 0;
  return cost::cycles(round, target.generation, typical_machine(target.generation)) / of_block(tiling.groups);
}

/// The one place that decides sizes: of the cores and depths that fit, the fastest by the estimate. In a near tie, more
/// cores win, and then double buffering.
constexpr Tiling choose_tiling(const Demand& demand, Target target) {
  using base::divide_up, base::larger, base::smaller;
  constexpr std::int64_t tile_elements = 4096, table_and_padding = 1024;
  constexpr std::int64_t most_rows = 64;  // so that one descriptor can repeat a row to fill a block
  const std::int64_t room = hw::resources(hw::TileKind::compute).memory_bytes - table_and_padding - demand.stack_bytes -
                            demand.resident_bytes;
  const bool known = demand.rows != ir::dynamic_extent;
  // To join more than two streams, a group takes a second memory tile.
  const std::int64_t groups =
      larger(1, smaller(2 * target.columns / demand.channels(), target.columns / (demand.streams > 2 ? 2 : 1)));

  Tiling best;
  for (const int most_cores : {Target::core_rows, 2, 1}) {
    const std::int64_t cores = known ? smaller<std::int64_t>(most_cores, demand.rows / demand.unit) : most_cores;
    for (const int depth : {2, 1}) {
      const std::int64_t row_bytes = depth * (demand.in_bytes * (demand.joined() ? cores : 1) + demand.out_bytes);
      std::int64_t rows = smaller(most_rows, divide_up(tile_elements, demand.widest));
      if (known) rows = smaller(rows, divide_up(demand.rows, groups * cores));
      rows = smaller(divide_up<std::int64_t>(rows, demand.unit), room / row_bytes / demand.unit) * demand.unit;
      if (rows <= 0) continue;
      const std::int64_t used = known ? smaller(groups, divide_up(demand.rows, rows * cores)) : groups;
      const Tiling next{static_cast<int>(rows), static_cast<int>(cores), static_cast<int>(used), depth};
      if (best.rows == 0 || cycles_per_row(demand, next, target) < 0.95 * cycles_per_row(demand, best, target))
        best = next;
    }
  }
  return best;
}

}  // namespace libsteel::api::expr

#pragma once

#include "expr/compiler/copy.hpp"
#include "expr/compiler/matrices.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The engine that puts the left side of products into blocks once, where each column of cores would do so for each
/// tile. A row of its result is a set of 8 rows, with zeros up to a multiple of `chunk` columns.
class BlockEngine {
 public:
  static constexpr int chunk = 256;

  BlockEngine(Plan& plan, const Matrices& kind) : plan_(plan), fabric_(plan.fabric), kind_(kind) {}

  /// Products with one left side share its blocks.
  View blocks_of(const View& from, Size rows, std::int64_t columns) {
    for (const Plan::Blocked& known : plan_.blocked)
      if (known.from == from && known.rows == rows && known.columns == columns) return known.blocks;
    const View blocks = emit(from, rows, columns);
    plan_.blocked.push({from, rows, columns, blocks});
    return blocks;
  }

 private:
  View emit(View from, Size rows, std::int64_t columns) {
    const std::int64_t chunks = base::divide_up<std::int64_t>(columns, chunk), group = 8 * std::int64_t{fabric_.rows};
    const std::int64_t bytes = std::int64_t{chunk} * kind_.size(),
                       pitch = base::round_up(chunks * kind_.set_bytes(chunk), fabric_.piece);
    const int active =
        static_cast<int>(base::smaller<std::int64_t>(base::divide_up(rows.typical(), group), fabric_.columns));
    const Size blocks = ceil_div(rows, group * active);
    from = CopyEngine{plan_}.readable(from, rows, columns * kind_.size(), blocks * (group * active), chunks * bytes,
                                      group * active);
    // Its pitch keeps off the multiples of 4 KiB.
    const View to = plan_.scratch(from.type, pitch + line);
    plan_.reach(to, blocks * (fabric_.rows * active), pitch);

    // So many chunks are whole objects, even in block floating point.
    constexpr int together = 4;
    const std::int64_t whole = columns / (together * chunk), given = whole * together * kind_.set_bytes(chunk);
    Stage stage{
        {fabric_.rows, active}, blocks, {{whole, steps(together * chunk)}, {1, steps(columns % (together * chunk))}}};
    const std::int64_t rest =
        pitch - given - (stage.groups[1].steps.empty() ? 0 : stage.groups[1].steps.back().give.bytes);
    stage.groups[1].steps.push({.give = {rest, 0}});
    Task task{base::text("blocks"), {stage}};
    for (int column = 0; column < active; ++column) {
      const Transfer in{from.buffer,
                        from.from(column * group).offset,
                        {{chunks, bytes}, {group, from.pitch}},
                        bytes,
                        group * active * from.pitch};
      const Transfer out{to.buffer,
                         to.from(std::int64_t{column} * fabric_.rows).offset,
                         {{pitch / fabric_.piece, fabric_.piece}, {fabric_.rows, to.pitch}},
                         fabric_.piece,
                         fabric_.rows * to.pitch * active};
      task.runs.push({Way::down, column, {in}, blocks});
      task.runs.push({Way::out, column, {out}, blocks});
    }
    plan_.add(std::move(task));
    return to;
  }

  /// Takes so many columns, and gives their blocks.
  [[nodiscard]] Vec<Step> steps(std::int64_t columns) const {
    const int bytes = 8 * chunk * kind_.size(), raw = counters_end, tiled = raw + bytes, blocks = tiled + bytes;
    Vec<Step> all;
    int to = blocks;
    for (; columns > 0; columns -= chunk, to += static_cast<int>(kind_.set_bytes(chunk))) {
      Step step{.down = {bytes, raw, fabric_.rows, Apart::rows}};
      kind_.clear_tails(step, raw, 8, chunk, columns);
      kind_.tile(step, kind_.bfp16 ? tiled : to, raw, 8, chunk, false);
      if (kind_.bfp16) Matrices::to_bfp16(step, to, tiled, 8 * chunk, false);
      all.push(step);
    }
    if (!all.empty()) all.back().give = {base::round_up(to - blocks, Fabric::given_bytes), blocks};
    return all;
  }

  Plan& plan_;
  const Fabric& fabric_;
  Matrices kind_;
};

}  // namespace libsteel::arrays

#pragma once

#include "expr/compiler/row_program.hpp"

#include <bit>
#include <cstdint>

namespace libsteel::arrays {

/// The engine for work along rows. Each core takes a tile of adjacent rows, and the tiles of all cores make a block.
/// The outputs lie side by side in one view.
///
/// The first input with a row for each of the task's comes down the columns, and the second along the rows. So up to
/// two take one transfer a stream. Any more take turns, with a transfer for each block.
class RowEngine {
 public:
  RowProgram program;

  RowEngine(const Graph& graph, const Module& module, const Vec<View>& views, Plan& plan, Size rows, int tile_rows,
            const Vec<RowProgram::Output>& outputs)
      : program(graph, module, views, plan, rows == 1 ? 1 : tile_rows, -1, with_room(outputs, plan.fabric, tile_rows)),
        plan_(plan),
        fabric_(plan.fabric),
        rows_(rows),
        tile_rows_(tile_rows) {
    program.place_inputs(workspace_, [&](const RowProgram::Input& input) { return stays(input); });
    for (int index = 0; index < outputs.size(); ++index)
      program.append_to(compute_[compute_.push({})], workspace_, index);
  }

  [[nodiscard]] bool fits() const { return workspace_.fits(fabric_); }
  /// The bytes of each row that a piece has.
  [[nodiscard]] std::int64_t width() const { return fabric_.piece / tile_rows_; }
  /// What is written of each row for an output, padding included.
  [[nodiscard]] std::int64_t written(const RowProgram::Output& output) const {
    return base::round_up(output.columns * bytes_of(output.type), width());
  }

  /// The rows of a tile that keep all cores busy, as a power of two.
  static int most_rows(const Fabric& fabric, Size rows) {
    const auto each = static_cast<std::uint64_t>(base::divide_up<std::int64_t>(rows.typical(), fabric.cores()));
    return static_cast<int>(base::smaller<std::uint64_t>(std::bit_ceil(each), fabric.piece / line));
  }

  void emit(const View& to) {
    const std::int64_t group = std::int64_t{fabric_.rows} * tile_rows_;
    Size blocks = ceil_div(rows_, group * fabric_.columns);
    int last_columns = 0;
    if (rows_.is_constant()) {
      const std::int64_t groups = base::divide_up(rows_.constant(), group);
      blocks = groups / fabric_.columns;
      last_columns = static_cast<int>(groups % fabric_.columns);
    }
    along_only_ = (fabric_.few_rows || rows_ == 1) && rows_.is_constant() && rows_.constant() <= group;
    const int active_rows = along_only_ ? static_cast<int>(ceil_div(rows_, tile_rows_).constant()) : fabric_.rows;
    start({active_rows, blocks == 0 ? last_columns : fabric_.columns});
    if (blocks != 0) add_blocks({active_rows, fabric_.columns}, 0, blocks, to);
    if (last_columns > 0) add_blocks({active_rows, last_columns}, blocks * (group * fabric_.columns), 1, to);
    plan_.add(std::move(task_));
  }

 private:
  /// What one stream carries of a view in each block: `groups` times `rows` rows, a column's group of rows apart.
  struct Share {
    View view;
    std::int64_t bytes = 0;
    std::int64_t rows = 0;
    std::int64_t groups = 1;
    std::int64_t pieces = 1;  ///< side by side
  };

  static Vec<RowProgram::Output> with_room(Vec<RowProgram::Output> outputs, const Fabric& fabric, int tile_rows) {
    for (RowProgram::Output& output : outputs)
      output.past_row = -output.columns * bytes_of(output.type) & (fabric.piece / tile_rows - 1);
    return outputs;
  }

  [[nodiscard]] bool stays(const RowProgram::Input& input) const { return input.is_single && rows_ != 1; }

  /// Brings the inputs that all tiles share.
  void start(Active active) {
    const Way way = along_only_ ? Way::along : Way::down;
    Group once;
    for (const RowProgram::Input& input : program.inputs) {
      if (!stays(input)) continue;
      once.steps[once.steps.push({})].take(way) = {input.bytes, input.to};
      for (int port = 0; port < (along_only_ ? active.rows : active.columns); ++port)
        task_.runs.push({way, port, {{input.view.buffer, input.view.offset, {}, input.bytes}}});
    }
    if (program.counts_rows) {
      once.steps.push({});
      once.steps.back().run("count", RowProgram::first_row, zero, own_index, tile_rows_, Wide{0}, Wide{0});
      compute_.back().run("count", RowProgram::first_row, RowProgram::first_row, zero, 0,
                          Wide{fabric_.cores() * tile_rows_}, Wide{0});
    }
    if (!once.steps.empty()) task_.stages.push({active, 1, {once}});
  }

  void add_blocks(Active active, Size first, Size blocks, const View& to) {
    const std::int64_t group = std::int64_t{fabric_.rows} * tile_rows_;
    Vec<Step> steps;
    Vec<Share> shares[2];
    int streamed = 0;
    for (const RowProgram::Input& input : program.inputs) {
      if (stays(input)) continue;
      const bool along = along_only_ || streamed++ % 2 == 1;
      const std::int64_t rows = rows_ == 1 ? 1 : tile_rows_;
      if (along_only_ || !along) steps.push({});
      steps.back().take(along ? Way::along : Way::down) =
          along ? Take{rows * input.bytes, input.to, active.columns, Apart::columns}
                : Take{rows * input.bytes, input.to, fabric_.rows, Apart::rows};
      shares[along ? 0 : 1].push({input.view, input.bytes, along ? rows : group, along ? active.columns : 1});
    }
    if (steps.empty()) steps.push({});
    std::int64_t pieces = 0;
    for (int index = 0; index < compute_.size(); ++index) {
      const RowProgram::Output& output = program.outputs[index];
      if (index > 0) steps.push({});
      steps.back().code = compute_[index].code;
      steps.back().give = {written(output) * tile_rows_, output.from, rows_ == 1 ? 0 : output.pitch, width()};
      pieces += written(output) / width();
    }
    task_.stages.push({active, blocks, {{1, steps}}});

    for (int row = 0; row < active.rows; ++row) stream(Way::along, row, shares[0], first + row * tile_rows_, blocks);
    for (int column = 0; column < active.columns; ++column) {
      stream(Way::down, column, shares[1], first + column * group, blocks);
      stream(Way::out, column, {{to, width(), group, 1, pieces}}, first + column * group, blocks);
    }
  }

  /// Where a view ends with the task's rows, padding stands in for the rest of the last block.
  void stream(Way way, int port, const Vec<Share>& shares, Size first, Size blocks) {
    if (shares.empty()) return;
    const std::int64_t group = std::int64_t{fabric_.rows} * tile_rows_, block = group * fabric_.columns;
    const Size last = first + (blocks - 1) * block, padded = rows_.is_constant() ? 0 : blocks * block;
    Run whole{way, port, {}, blocks}, clipped{way, port, {}, least(blocks, 1)};
    for (const Share& share : shares) {
      const View& view = share.view;
      const auto part = [&](Size row, std::int64_t pieces, Size groups, Size rows, std::int64_t piece = 0) {
        return Transfer{view.buffer,
                        view.from(row, piece * share.bytes).offset,
                        {{pieces, share.bytes}, {groups, group * view.pitch}, {rows, view.pitch}},
                        share.bytes,
                        block * view.pitch};
      };
      whole.transfers.push(part(first, share.pieces, share.groups, share.rows));
      const Size end = rows_.is_constant() ? last + (share.groups - 1) * group + share.rows : padded;
      const bool may_pass_end = way != Way::out || plan_.is_scratch(view);
      if ((may_pass_end && plan_.reach(view, end, share.pieces * share.bytes)) || at_most(end, rows_) == 1) {
        clipped.transfers.push(part(last, share.pieces, share.groups, share.rows));
        continue;
      }
      whole.turns = blocks - 1;
      const Size left = most(rows_ - last, 0);
      const Size groups = share.groups == 1 ? 0 : least((left + (group - share.rows)) / group, share.groups - 1);
      const Size rows = most(least(left - groups * group, share.rows), 0);
      for (int piece = 0; piece < share.pieces; ++piece) {
        clipped.transfers.push(part(last, 1, groups, share.rows, piece));
        clipped.transfers.push(part(last + groups * group, 1, 1, rows, piece));
        const std::int64_t all = share.groups * share.rows * share.bytes;
        clipped.transfers.push(
            {plan_.junk(way, port, all).buffer, 0, {}, all - (groups * share.rows + rows) * share.bytes});
      }
    }
    task_.runs.push(whole);
    if (whole.turns != blocks) task_.runs.push(clipped);
  }

  Plan& plan_;
  const Fabric& fabric_;
  Size rows_;
  int tile_rows_;
  Workspace workspace_;
  Vec<Step> compute_;  ///< by output
  Task task_{base::text("rows")};
  bool along_only_ = false;  ///< its inputs keep off the streams that bring weights
};

}  // namespace libsteel::arrays

#pragma once

#include "expr/compiler/blocks.hpp"
#include "expr/compiler/row_program.hpp"
#include "expr/compiler/tiling.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The engine for matrix products, with one row or many, and for the work on single elements that follows them.
class ProductEngine {
 public:
  /// The epilogue leads from the node `sums` to the node `result`.
  ProductEngine(const Graph& graph, const Module& module, const Vec<View>& views, Plan& plan, const Product& product,
                int sums, int result)
      : g_(graph),
        module_(module),
        views_(views),
        plan_(plan),
        fabric_(plan.fabric),
        p_(product),
        sums_(sums),
        result_node_(result) {
    p_.reads_rows = reads_rows(result);
  }

  /// Gives the result's view, which is the destination if the tiles suit that.
  View emit() {
    // The epilogue's needs are known only once it is written.
    for (const Tiling& tiling : tilings_of(p_, fabric_)) {
      t_ = tiling;
      if (write_steps()) return write_task();
    }
    plan_.failure("a product of ", p_.rows, " x ", p_.depth, " x ", p_.columns,
                  " and what follows it does not fit a core");
    return p_.left;
  }

 private:
  [[nodiscard]] bool reads_rows(int id) const {
    if (id < 0 || id == sums_ || g_[id].code == Opcode::constant) return false;
    if (views_[id].exists()) return g_[id].rows != 1;
    return reads_rows(g_[id].a) || reads_rows(g_[id].b) || reads_rows(g_[id].c);
  }

  /// Places in the workspace.
  struct Places {
    int sums = 0, raw_left = 0, raw_right = 0, left = 0, right = 0, blocks = 0;
  };

  /// Brings the right side into blocks, from row `first` of the step on, of which `kept` rows count. Gives their place.
  int prepare_right(Step& step, int first, std::int64_t kept) const {
    constexpr const char* formats[] = {"bf16", "int8", "f16", "f32", "q4_0", "q4_1", "q8_0", "q4_k", "q5_k", "q6_k"};
    const int elements = t_.n * t_.depth, row = t_.n * kind_.size(), bands = t_.n / 16;
    const Text format = base::text("<Format::", formats[static_cast<int>(p_.format)], ">");
    if (p_.is_decoded() && p_.packing().group > 0)
      step.run(base::text("decode_slices", format), at_.right, at_.raw_right, bands, t_.right_bytes() / bands,
               first / 64, t_.depth / 64);
    if (p_.is_decoded() && p_.packing().group == 0)
      step.run(base::text("decode_numbers", format), at_.right, at_.raw_right, elements / lanes);
    if (!p_.is_packed && kept < t_.depth)
      step.run("fill", at_.raw_right + kept * row, (t_.depth - kept) * row / line, Wide{0});
    if (!p_.is_packed && p_.needs_preparing()) kind_.tile(step, at_.right, at_.raw_right, t_.depth, t_.n, true);
    const int place = p_.needs_preparing() ? at_.right : at_.raw_right;
    if (kind_.bfp16) Matrices::to_bfp16(step, at_.blocks, place, elements, true);
    return kind_.bfp16 ? at_.blocks : place;
  }

  /// Takes a strip of the left side, of which `kept` columns count, and brings it into blocks. Gives their place.
  int prepare_left(Step& step, std::int64_t kept) const {
    const std::int64_t rows = t_.strip == t_.m ? t_.streamed_rows() : t_.strip;
    step.take(t_.left_way()) = {t_.left_bytes(rows), at_.raw_left, t_.is_tall ? fabric_.rows : 1,
                                t_.is_tall ? Apart::rows : Apart::none};
    if (t_.is_blocked) return at_.raw_left;
    kind_.clear_tails(step, at_.raw_left, rows, t_.depth, kept);
    if (kind_.type == Scalar::i32 || t_.is_by_lanes()) return at_.raw_left;
    kind_.tile(step, at_.left, at_.raw_left, rows == 1 ? 1 : t_.strip, t_.depth, false);
    if (kind_.bfp16) Matrices::to_bfp16(step, at_.raw_left, at_.left, t_.strip * t_.depth, false);
    return kind_.bfp16 ? at_.raw_left : at_.left;
  }

  /// One step along the depth, of which so many columns of the left side count.
  [[nodiscard]] Vec<Step> one_step(std::int64_t columns) const {
    Vec<Step> steps;
    for (int first = 0; first < t_.step_depth(); first += t_.depth) {
      const std::int64_t kept = base::larger<std::int64_t>(columns - first, 0);
      steps.push({});
      if (first == 0)
        steps.back().take(t_.right_way()) = {t_.right_bytes(), at_.raw_right, base::larger(t_.splits, 1),
                                             t_.splits > 0 ? Apart::rows : Apart::none};
      const int right = prepare_right(steps.back(), first, kept);
      if (t_.strip < t_.m) steps.push({.turns = t_.m / t_.strip});
      Step& step = steps.back();
      const int left = prepare_left(step, kept);
      if (t_.is_by_lanes()) step.run("add_row_product", at_.sums, left, right, t_.n / 32, t_.depth / 32);
      if (!t_.is_by_lanes()) kind_.multiply(step, at_.sums, left, right, t_.strip, t_.n, t_.depth);
    }
    return steps;
  }

  /// The rows that the epilogue takes at a time: whole sets and whole objects, and enough to be worth its calls.
  [[nodiscard]] int epilogue_rows() const {
    constexpr int enough = 1024;
    int rows = static_cast<int>(base::larger<std::int64_t>(8, Fabric::given_bytes / t_.width()));
    while (rows * t_.n < enough && t_.m % (2 * rows) == 0) rows *= 2;
    return rows;
  }

  /// Adds up the 8 rows that `add_row_product` leaves. Gives the place of their sum.
  int fold(Step& step, Workspace& workspace, int rows) const {
    for (int half = 4; half > 0; half /= 2) {
      const int bytes = half * t_.n * 4,
                from = std::exchange(rows, workspace.allocate(base::larger(bytes, Fabric::given_bytes)));
      step.run("binary<fused::add, float, float>", rows, from, from + bytes, bytes / vector_bytes, vector_bytes,
               vector_bytes);
    }
    return rows;
  }

  /// The work on one tile. False if it does not fit.
  bool write_steps() {
    const int rows = epilogue_rows(), turns = base::divide_up(t_.m, rows), set_bytes = 8 * t_.n * 4;
    Workspace workspace;
    at_.sums = workspace.allocate(std::int64_t{turns} * rows / 8 * set_bytes);
    if (!place_factors(workspace)) return false;

    const int computed = static_cast<int>(t_.splits > 0 ? base::smaller<std::int64_t>(rows, p_.rows.constant()) : rows);
    RowProgram epilogue{g_,
                        module_,
                        views_,
                        plan_,
                        computed,
                        sums_,
                        {{result_node_, p_.type, 0, t_.n, t_.width(), (rows - computed) * t_.width()}}};
    epilogue.place_inputs(workspace, [](const RowProgram::Input& /*input*/) { return true; });
    operands_ = epilogue.inputs;
    if (!place_factors(workspace)) return false;

    Step first, last{.turns = turns};
    first.run("fill", at_.sums, base::divide_up(t_.m, 8) * set_bytes / line, Wide{0});
    tile_ = {{1, {first}}};
    const int depth = t_.step_depth();
    if (p_.depth >= depth) tile_.push({p_.depth / depth, one_step(depth)});
    if (p_.depth % depth != 0) tile_.push({1, one_step(p_.depth % depth)});
    const int untiled = workspace.allocate(std::int64_t{rows} / 8 * set_bytes);
    last.run("untile", untiled, at_.sums, base::divide_up(computed, 8), t_.n / 16, set_bytes, rows / 8 * set_bytes);
    epilogue.append_to(last, workspace, 0, t_.is_by_lanes() ? fold(last, workspace, untiled) : untiled);
    last.give = {base::smaller<std::int64_t>(rows, base::round_up(t_.m, t_.piece_rows())) * t_.width(),
                 epilogue.outputs[0].from};
    tile_.push({1, {last}});
    if (const std::int64_t spare = base::round_up(turns * rows, t_.piece_rows()) - std::int64_t{turns} * rows;
        spare > 0)
      tile_.back().steps.push({.give = {spare * t_.width(), 0}});
    return workspace.fits(fabric_);
  }

  /// They lie where the epilogue later has its values.
  bool place_factors(Workspace workspace) {
    const std::int64_t left = t_.is_blocked || t_.is_by_lanes() ? 0 : kind_.bytes(t_.strip, t_.depth),
                       right = p_.needs_preparing() ? kind_.bytes(t_.n, t_.depth) : 0;
    const std::int64_t raw_left = t_.left_bytes(t_.is_by_lanes() ? 1 : base::round_up(t_.strip, 8));
    // On its way to block floating point the right side needs room only briefly: where the left is tiled, or will
    // arrive.
    const bool precedes_left = kind_.bfp16 && t_.strip < t_.m && t_.is_blocked;
    at_.raw_left = workspace.allocate(precedes_left ? base::larger(raw_left, right) : raw_left);
    at_.raw_right = workspace.allocate(t_.right_bytes());
    at_.left = precedes_left ? at_.raw_left : workspace.allocate(kind_.bfp16 ? base::larger(left, right) : left);
    at_.right = kind_.bfp16 ? at_.left : workspace.allocate(right);
    at_.blocks = workspace.allocate(kind_.bfp16 ? kind_.set_bytes(t_.depth) * t_.n / 8 : 0);
    return workspace.fits(fabric_);
  }

  /// Makes each side readable in whole tiles.
  void reach_factors() {
    const std::int64_t columns = t_.spans() * t_.span(), depth = t_.steps() * t_.step_depth(), size = kind_.size();
    const std::int64_t block = t_.block();
    CopyEngine copier{plan_};
    if (t_.is_blocked) {
      p_.left = BlockEngine{plan_, kind_}.blocks_of(p_.left, p_.rows, p_.depth);
      plan_.reach(p_.left, t_.downs() * (block / 8), kind_.set_bytes(depth));
    } else {
      p_.left = copier.readable(p_.left, p_.rows, p_.depth * size,
                                t_.splits > 0 ? t_.streamed_rows() : t_.downs() * block, depth * size, block);
    }
    if (!p_.is_packed)
      p_.right = copier.readable(p_.right, p_.depth, p_.columns * size, depth, columns * size, t_.depth);
    for (RowProgram::Input& operand : operands_) {
      const int own = bytes_of(operand.view.type);
      const Size rows = g_[operand.node].rows;
      operand.view =
          copier.readable(operand.view, rows, p_.columns * own, rows, (columns - t_.n) * own + operand.bytes, 0);
    }
  }

  View write_task() {
    reach_factors();
    const std::int64_t bytes = t_.spans() * t_.span() * bytes_of(p_.type), rounds = t_.spans() / t_.across();
    result_ = t_.writes_destination() ? p_.destination : plan_.scratch(p_.type, pitch_for(bytes));
    plan_.reach(
        result_,
        t_.splits > 0 ? base::round_up(t_.m, t_.piece_rows()) * (fabric_.rows / t_.splits) : t_.downs() * t_.block(),
        bytes);

    Task task{base::text("product of ", p_.rows, " x ", p_.depth, " x ", p_.columns)};
    const int all = t_.across() * t_.stacked(), rest = static_cast<int>(t_.spans() % t_.across());
    add_stages(task, rounds, all);
    add_stages(task, 1, rest);
    // Operands come for all columns at once, so those must lie evenly apart. Else one transfer serves each column.
    const bool is_even = !operands_.empty() && t_.splits > 0;
    add_runs(task, 0, rounds, all, is_even ? 0 : rest);
    if (is_even) add_runs(task, rounds * t_.across(), 0, 0, rest);
    plan_.add(std::move(task));
    return result_;
  }

  [[nodiscard]] int active_rows() const { return t_.splits > 0 ? t_.splits : fabric_.rows; }

  /// In a round, each of `columns` columns of cores has a span of the result.
  void add_stages(Task& task, std::int64_t rounds, int columns) {
    if (rounds == 0 || columns == 0) return;
    const Active active{active_rows(), columns};
    Vec<Step> operands;
    for (const RowProgram::Input& operand : operands_) {
      const std::int64_t bytes = operand.bytes * (operand.is_single ? 1 : p_.rows.constant());
      operands.push({});
      operands.back().take(operand_way()) =
          t_.splits > 0 ? Take{bytes, operand.to, columns, Apart::columns} : Take{bytes, operand.to};
    }
    if (operands.empty()) task.stages.push({active, t_.downs() * rounds, tile_});
    for (std::int64_t round = 0; round < rounds && !operands.empty(); ++round) {
      task.stages.push({active, 1, {{1, operands}}});
      task.stages.push({active, t_.downs(), tile_});
    }
  }

  /// The transfers of so many rounds on `columns` columns of cores, and of one more on the first `rest`. A column's
  /// spans are adjacent, so that few descriptors cover them, and those of all start with span `first`.
  void add_runs(Task& task, std::int64_t first, std::int64_t rounds, int columns, int rest) {
    if (rounds == 0) columns = rest;
    for (const Way way : {Way::along, Way::down}) {
      for (int port = 0; columns > 0 && port < (way == Way::along ? active_rows() : columns); ++port) {
        const bool has_own = way == Way::down && !t_.is_tall;
        const std::int64_t own = (first + (has_own ? port * rounds + base::smaller(port, rest) : 0)) * t_.span();
        Run run{way, port, {}, rounds + ((way == Way::down ? port : 0) < rest ? 1 : 0)};
        if (way == operand_way())
          add_operands(run, own + (way == Way::along && !t_.is_tall ? port * t_.n : 0), t_.splits > 0 ? columns : 1);
        run.transfers.push(way == t_.left_way() ? left_transfer(port) : right_transfer(own));
        task.runs.push(run);
        if (way == Way::down) task.runs.push({Way::out, port, result_transfers(own, port), run.turns});
      }
    }
  }

  [[nodiscard]] Way operand_way() const { return t_.splits > 0 ? Way::along : t_.right_way(); }

  void add_operands(Run& run, std::int64_t first, int columns) const {
    for (const RowProgram::Input& operand : operands_) {
      const View& view = operand.view;
      const std::int64_t size = bytes_of(view.type);
      run.transfers.push(
          {view.buffer,
           view.offset + first * size,
           {{columns, run.turns.constant() * t_.span() * size}, {operand.is_single ? 1 : p_.rows, view.pitch}},
           operand.bytes,
           t_.span() * size});
    }
  }

  [[nodiscard]] Transfer left_transfer(int port) const {
    const View& view = p_.left;
    // A row of blocks is 8 rows of the matrix.
    const std::int64_t rows = t_.is_blocked ? 8 : 1, bytes = t_.left_bytes(rows), own = t_.piece_rows() / rows;
    const Axis steps{t_.steps() * t_.step_depth() / t_.depth, bytes};
    if (t_.splits > 0) return {view.buffer, view.offset, {steps, {t_.streamed_rows(), view.pitch}}, bytes};
    if (const std::int64_t group = fabric_.rows * own; t_.is_tall)
      return {view.buffer,
              view.from(port * group).offset,
              {{t_.downs(), t_.block() * view.pitch}, steps, {group, view.pitch}},
              bytes};
    return {view.buffer,
            view.from(port * own).offset,
            {{t_.downs(), fabric_.rows * view.pitch * (t_.m / rows)},
             steps,
             {t_.m / t_.piece_rows(), fabric_.rows * own * view.pitch},
             {own, view.pitch}},
            bytes};
  }

  [[nodiscard]] Transfer right_transfer(std::int64_t first) const {
    const View& view = p_.right;
    const std::int64_t steps = t_.steps(), size = kind_.size();
    if (!p_.is_packed)
      return {
          view.buffer,
          view.offset + first * size,
          {{t_.downs(), 0}, {steps, t_.depth * view.pitch}, {t_.span() / t_.n, t_.n * size}, {t_.depth, view.pitch}},
          t_.n * size,
          t_.span() * size};
    const std::int64_t band = steel_kernels::band_bytes(p_.packing(), p_.depth),
                       bytes = steel_kernels::band_bytes(p_.packing(), t_.step_depth());
    return {view.buffer,
            first / p_.packing().band * band,
            {{t_.downs(), 0}, {steps, bytes}, {t_.span() / p_.packing().band, band}},
            bytes,
            t_.span() / p_.packing().band * band};
  }

  Vec<Transfer> result_transfers(std::int64_t first, int column) {
    const std::int64_t size = bytes_of(p_.type), own = t_.piece_rows(), pitch = result_.pitch;
    Transfer all{result_.buffer, result_.offset + first * size, {}, t_.width(), t_.span() * size};
    if (t_.splits > 0) {
      // The pieces of the idle rows of cores land below the result.
      const std::int64_t pieces = base::divide_up<std::int64_t>(t_.m, own);
      all.axes = {{pieces, own * pitch},
                  {fabric_.rows / t_.splits, pieces * own * pitch},
                  {t_.splits, t_.width()},
                  {own, pitch}};
      return {all};
    }
    // The column's rows come in groups, and a destination may end within the last.
    const std::int64_t group = fabric_.rows * std::int64_t{t_.m};
    all.offset = all.offset + (t_.is_tall ? column * group * pitch : 0);
    all.axes = {{t_.downs(), t_.block() * pitch}, {group, pitch}};
    const Size whole = most(t_.downs() - 1, 0), left = p_.rows - whole * t_.block() - (t_.is_tall ? column * group : 0);
    if (!t_.writes_destination() || at_most(group, left) == 1) return {all};
    const Size rows = most(least(left, group), 0);
    Transfer last{all.buffer, all.offset + whole * (t_.block() * pitch), {{rows, pitch}}, all.bytes, all.step};
    all.axes[0].count = whole;
    return {all, last, plan_.junk(Way::out, column, (least(t_.downs(), 1) * group - rows) * t_.width())};
  }

  const Graph& g_;
  const Module& module_;
  const Vec<View>& views_;
  Plan& plan_;
  const Fabric& fabric_;
  Product p_;
  const Matrices kind_ = p_.kind;
  int sums_, result_node_;

  Tiling t_;
  Places at_;
  Vec<Group> tile_;
  Vec<RowProgram::Input> operands_;  ///< of the epilogue
  View result_;
};

}  // namespace libsteel::arrays

#pragma once

#include <steel/target/cost.hpp>
#include "expr/compiler/copy.hpp"
#include "expr/compiler/matrices.hpp"
#include "expr/compiler/row_program.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// A product, and the work on single elements that follows it.
struct Product {
  int sums = 0, result = 0;    ///< nodes
  Scalar type = Scalar::none;  ///< in which the result is stored
  View left = {}, right = {};
  bool is_packed = false;  ///< the right side is weights of `format`, and not a row-major matrix
  Format format = Format::bf16;
  View destination = {};  ///< where the result is wanted, if anywhere
};

/// How a product is dealt to the cores. Each keeps `m` by `n` sums until they are complete. The left side comes along
/// the rows of cores, and the right side down the columns.
struct Tiling {
  /// 0: the rows of cores have different rows of the result, a piece's worth each in turn. Else so many of them have
  /// different columns, and all the rows.
  int splits = 0;
  int m = 0, n = 0;
  int depth = 0;  ///< of the left side, that a core takes at a time
  int strip = 0;  ///< and the rows of that
};

/// The engine for matrix products, with one row or many.
class ProductEngine {
 public:
  ProductEngine(const Graph& graph, const Module& module, const Vec<View>& views, Plan& plan, const Product& product)
      : g_(graph), module_(module), views_(views), plan_(plan), fabric_(plan.fabric), p_(product) {}

  /// Gives the result's view, which is the destination if the tiles suit that.
  View emit() {
    // The epilogue's needs are known only once it is written, so the tilings are tried from the fastest on.
    Vec<Tiling> tilings = candidates();
    while (!tilings.empty()) {
      int best = 0;
      double least = 0;
      for (int i = 0; i < tilings.size(); ++i)
        if (const double own = cycles(tilings[i]); i == 0 || own < least) best = i, least = own;
      t_ = tilings[best];
      tilings.erase(best);
      if (write_steps()) return write_task();
    }
    plan_.failure("a product of ", g_[g_[p_.sums].a], " and what follows it does not fit a core");
    return p_.left;
  }

 private:
  [[nodiscard]] std::int64_t width(const Tiling& t) const { return std::int64_t{t.n} * bytes_of(p_.type); }
  [[nodiscard]] int piece_rows(const Tiling& t) const { return static_cast<int>(fabric_.piece / width(t)); }
  /// The columns of the result that a column of cores has in each round.
  static int span(const Tiling& t) { return t.n * base::larger(t.splits, 1); }
  [[nodiscard]] int step_depth(const Tiling& t) const {
    return base::larger(t.depth, p_.is_packed ? packing_.depth : 0);
  }
  /// Of the right side, for one core and one step.
  [[nodiscard]] std::int64_t right_bytes(const Tiling& t) const {
    if (!p_.is_packed) return std::int64_t{t.n} * t.depth * kind_.size();
    return steel_kernels::packed_bytes(packing_, t.n, step_depth(t));
  }
  [[nodiscard]] std::int64_t streamed_rows(const Tiling& t) const {
    return t.splits > 0 && t.strip == t.m ? rows_.constant() : t.m;
  }
  [[nodiscard]] Size downs(const Tiling& t) const {
    return t.splits > 0 ? 1 : ceil_div(rows_, std::int64_t{fabric_.rows} * t.m);
  }
  [[nodiscard]] bool writes_destination(const Tiling& t) const {
    return p_.destination.exists() && t.splits == 0 && columns_ % t.n == 0;
  }

  /// Whether the epilogue reads an array with a row for each of the result's.
  [[nodiscard]] bool reads_rows(int id) const {
    if (id < 0 || id == p_.sums || g_[id].code == Opcode::constant) return false;
    if (views_[id].exists()) return g_[id].rows != 1;
    return reads_rows(g_[id].a) || reads_rows(g_[id].b) || reads_rows(g_[id].c);
  }

  [[nodiscard]] Vec<Tiling> candidates() const {
    constexpr int most_sums = 8192, most_split_rows = 128;
    const bool must_split = reads_rows(p_.result), is_quantized = p_.is_packed && packing_.group > 0;
    Vec<Tiling> all;
    const auto add = [&](int splits, int m, int n) {
      for (int depth = 64; depth <= (is_quantized ? 64 : 256) && m * n <= most_sums; depth *= 2) {
        // Weights end with their last unit, and what lies behind may not be finite.
        if (base::round_up(depth_, 64) % depth != 0) break;
        for (int strip = m; strip == m || (strip >= 16 && strip % 16 == 0 && m % strip == 0); strip /= 2)
          if (kind_.bytes(strip, depth) <= 8192) all.push({splits, m, n, depth, strip});
      }
    };
    for (int n = !p_.is_packed && kind_.size() == 1 ? 64 : 32; n <= 128; n *= 2) {
      const bool may_split = rows_.is_constant() && rows_.constant() <= most_split_rows;
      for (int splits = 1; may_split && splits <= fabric_.rows; splits *= 2)
        add(splits, kind_.padded(rows_.constant()), n);
      for (int m = 16; m <= 256 && !must_split; m += 16)
        if (m % piece_rows({.n = n}) == 0) add(0, m, n);
    }
    return all;
  }

  /// An estimate for the whole product. A step takes as long as the slowest of its core, its streams and DRAM.
  [[nodiscard]] double cycles(const Tiling& t) const {
    const Generation generation = fabric_.target.generation;
    const double dram = cost::dram_bytes_per_cycle(typical_machine(generation)),
                 stream = cost::stream_bytes_per_cycle(generation);
    const auto real = [](auto number) { return static_cast<double>(number); };
    const double tiles = real(base::divide_up<std::int64_t>(columns_, span(t)));
    const double rounds =
        real(base::divide_up<std::int64_t>(base::divide_up<std::int64_t>(columns_, span(t)), fabric_.columns));
    const double depth = step_depth(t), steps = real(base::divide_up<std::int64_t>(depth_, step_depth(t)));
    const double left = real(streamed_rows(t)) * depth * kind_.size(),
                 right = real(right_bytes(t)) * base::larger(t.splits, 1);
    const double left_read =
        left * cost::dram_waste(t.depth * kind_.size(), p_.left.pitch) * (t.splits > 0 ? t.splits : fabric_.rows);
    const double right_read = right * (p_.is_packed ? 1 : cost::dram_waste(t.n * kind_.size(), p_.right.pitch));

    constexpr double call = 150, per_prepared_byte = 1.0 / 20, per_weight = 0.15, per_result = 1.5;
    const double core =
        (kind_.cycles(generation, t.m, t.n, t.depth) + call * (1 + 2 * t.m / t.strip)) * depth / t.depth +
        left * per_prepared_byte + (needs_preparing() ? t.n * depth * per_weight : 0) + (left + right) / line +
        cost::larger(0, right - 2 * fabric_.down.in_core) / stream;
    const double step = cost::larger(cost::larger(core, cost::larger(left, right) / stream),
                                     (left_read + right_read * tiles / rounds) / dram);
    const double given = real(base::round_up(t.m, piece_rows(t)) * width(t) * fabric_.rows);
    const double giving =
        cost::larger(0, given - 2 * fabric_.rows * fabric_.piece) * cost::larger(1 / stream, tiles / rounds / dram);
    // Where a core's rows lie in several runs, each tile takes a task of its own on each stream.
    constexpr double per_task = 3000;
    const double tasks = t.splits == 0 && t.m > piece_rows(t) && steps * depth > t.depth ? fabric_.rows * per_task : 0;
    const double tile = cost::larger(steps * step + real(t.m) * t.n * per_result + giving, tasks);
    const double copied =
        p_.destination.exists() && !writes_destination(t) ? real(rows_.typical() * columns_ * bytes_of(p_.type)) : 0;
    return rounds * real(downs(t).typical()) * tile +
           cost::wait_instruction * base::smaller<double>(tiles, fabric_.columns) +
           (copied > 0 ? copied / dram + 2 * cost::wait_instruction : 0);
  }

  [[nodiscard]] bool is_decoded() const {
    return p_.is_packed && kind_.type == Scalar::bf16 && p_.format != Format::bf16;
  }
  [[nodiscard]] bool needs_preparing() const { return is_decoded() || (!p_.is_packed && kind_.type != Scalar::i32); }

  /// Places in the workspace.
  struct Places {
    int sums = 0, raw_left = 0, raw_right = 0, left = 0, right = 0, blocks = 0;
  };

  /// Brings one slice of the right side into blocks, of which `kept` rows count. Gives their place.
  int prepare_right(Step& step, int slice, std::int64_t kept) const {
    constexpr const char* formats[] = {"bf16", "int8", "f16", "f32", "q4_0", "q4_1", "q8_0", "q4_k", "q5_k", "q6_k"};
    const int elements = t_.n * t_.depth, row = t_.n * kind_.size();
    const Text format = base::text("<Format::", formats[static_cast<int>(p_.format)], ">");
    if (is_decoded() && packing_.group > 0)
      step.run(base::text("decode_slices", format), at_.right, at_.raw_right, t_.n / 16, slice);
    if (is_decoded() && packing_.group == 0)
      step.run(base::text("decode_numbers", format), at_.right, at_.raw_right, elements / lanes);
    if (!p_.is_packed && kept < t_.depth)
      step.run("fill", at_.raw_right + kept * row, (t_.depth - kept) * row / line, Wide{0});
    if (!p_.is_packed && needs_preparing()) kind_.tile(step, at_.right, at_.raw_right, t_.depth, t_.n, true);
    const int place = needs_preparing() ? at_.right : at_.raw_right;
    if (kind_.bfp16) Matrices::to_bfp16(step, at_.blocks, place, elements, true);
    return kind_.bfp16 ? at_.blocks : place;
  }

  /// One step along the depth, of which so many columns of the left side count.
  [[nodiscard]] Vec<Step> one_step(std::int64_t columns) const {
    const std::int64_t rows = t_.strip == t_.m ? streamed_rows(t_) : t_.strip;
    Vec<Step> steps;
    for (int slice = 0; slice * t_.depth < columns || slice == 0 || slice * t_.depth < step_depth(t_); ++slice) {
      const std::int64_t kept = base::larger<std::int64_t>(columns - slice * t_.depth, 0);
      steps.push({});
      if (slice == 0)
        steps.back().down = {right_bytes(t_), at_.raw_right, base::larger(t_.splits, 1),
                             t_.splits > 0 ? Apart::rows : Apart::none};
      const int right = prepare_right(steps.back(), slice, kept);
      if (t_.strip < t_.m) steps.push({.turns = t_.m / t_.strip});
      Step& step = steps.back();
      step.along = {rows * t_.depth * kind_.size(), at_.raw_left};
      kind_.clear_tails(step, at_.raw_left, rows, t_.depth, kept);
      if (kind_.type != Scalar::i32)
        kind_.tile(step, at_.left, at_.raw_left, rows == 1 ? 1 : t_.strip, t_.depth, false);
      if (kind_.bfp16) Matrices::to_bfp16(step, at_.raw_left, at_.left, t_.strip * t_.depth, false);
      kind_.multiply(step, at_.sums, kind_.bfp16 || kind_.type == Scalar::i32 ? at_.raw_left : at_.left, right,
                     t_.strip, t_.n, t_.depth);
    }
    return steps;
  }

  /// The work on one tile. False if it does not fit.
  bool write_steps() {
    // The epilogue takes a few rows at a time.
    const int rows = static_cast<int>(base::larger<std::int64_t>(8, Fabric::given_bytes / width(t_)));
    const int turns = base::divide_up(t_.m, rows), set_bytes = 8 * t_.n * 4;
    const int computed = static_cast<int>(t_.splits > 0 ? base::smaller<std::int64_t>(rows, rows_.constant()) : rows);
    RowProgram epilogue{g_,
                        module_,
                        views_,
                        plan_,
                        computed,
                        p_.sums,
                        {{p_.result, p_.type, 0, t_.n, width(t_), (rows - computed) * width(t_)}}};
    Workspace workspace;
    at_.sums = workspace.allocate(turns * rows / 8 * set_bytes);
    epilogue.place_inputs(workspace, [](const RowProgram::Input& /*input*/) { return true; });
    operands_ = epilogue.inputs;

    Workspace while_summing = workspace;
    const std::int64_t left = kind_.bytes(t_.strip, t_.depth),
                       right = needs_preparing() ? kind_.bytes(t_.n, t_.depth) : 0;
    at_.raw_left = while_summing.allocate(left);
    at_.raw_right = while_summing.allocate(right_bytes(t_));
    at_.left = while_summing.allocate(kind_.bfp16 ? base::larger(left, right) : left);
    at_.right = kind_.bfp16 ? at_.left : while_summing.allocate(right);
    at_.blocks = while_summing.allocate(kind_.bfp16 ? t_.n * t_.depth / 8 * 9 : 0);

    tile_.clear();
    Step first, last{.turns = turns};
    first.run("fill", at_.sums, base::divide_up(t_.m, 8) * set_bytes / line, Wide{0});
    tile_.push({1, {first}});
    if (depth_ >= step_depth(t_)) tile_.push({depth_ / step_depth(t_), one_step(step_depth(t_))});
    if (depth_ % step_depth(t_) != 0) tile_.push({1, one_step(depth_ % step_depth(t_))});
    const int untiled = workspace.allocate(rows / 8 * set_bytes);
    last.run("untile", untiled, at_.sums, base::divide_up(computed, 8), t_.n / 16, set_bytes, rows / 8 * set_bytes);
    epilogue.append_to(last, workspace, untiled);
    last.give = {base::smaller<std::int64_t>(rows, base::round_up(t_.m, piece_rows(t_))) * width(t_),
                 epilogue.outputs[0].from};
    tile_.push({1, {last}});
    if (const std::int64_t spare = base::round_up(turns * rows, piece_rows(t_)) - turns * rows; spare > 0)
      tile_.back().steps.push({.give = {spare * width(t_), 0}});
    return while_summing.fits(fabric_) && workspace.fits(fabric_);
  }

  View write_task() {
    const std::int64_t tiles = base::divide_up<std::int64_t>(columns_, span(t_)), columns = tiles * span(t_);
    const std::int64_t depth = base::round_up(depth_, step_depth(t_)), block = std::int64_t{fabric_.rows} * t_.m;
    CopyEngine copier{plan_};
    p_.left = copier.readable(p_.left, rows_, depth_ * kind_.size(),
                              t_.splits > 0 ? streamed_rows(t_) : downs(t_) * block, depth * kind_.size(), block);
    if (!p_.is_packed)
      p_.right = copier.readable(p_.right, depth_, columns_ * kind_.size(), depth, columns * kind_.size(), t_.depth);
    for (RowProgram::Input& operand : operands_) {
      const int size = bytes_of(operand.view.type);
      const Size rows = g_[operand.node].rows;
      operand.view =
          copier.readable(operand.view, rows, columns_ * size, rows, (columns - t_.n) * size + operand.bytes, 0);
    }
    result_ = writes_destination(t_) ? p_.destination : plan_.scratch(p_.type, pitch_for(columns * bytes_of(p_.type)));
    const Size rows =
        t_.splits > 0 ? base::round_up(t_.m, piece_rows(t_)) * (fabric_.rows / t_.splits) : downs(t_) * block;
    plan_.reach(result_, rows, columns * bytes_of(p_.type));

    Task task{base::text("product of ", rows_, " x ", depth_, " x ", columns_)};
    add_rounds(task, 0, tiles / fabric_.columns, fabric_.columns);
    add_rounds(task, tiles / fabric_.columns * fabric_.columns * span(t_), 1,
               static_cast<int>(tiles % fabric_.columns));
    plan_.tasks.push(static_cast<Task&&>(task));
    return result_;
  }

  /// In a round, each of `columns` columns of cores has its span of the result, from column `first` on.
  void add_rounds(Task& task, std::int64_t first, std::int64_t rounds, int columns) {
    if (rounds == 0 || columns == 0) return;
    const Active active{t_.splits > 0 ? t_.splits : fabric_.rows, columns};
    Vec<Step> operands;
    for (const RowProgram::Input& operand : operands_) {
      const std::int64_t bytes = operand.bytes * (operand.is_single ? 1 : rows_.constant());
      operands.push({});
      operands.back().take(operand_way()) =
          t_.splits > 0 ? Take{bytes, operand.to, columns, Apart::columns} : Take{bytes, operand.to};
    }
    if (operands.empty()) task.stages.push({active, downs(t_) * rounds, tile_});
    for (std::int64_t round = 0; round < rounds && !operands.empty(); ++round) {
      task.stages.push({active, 1, {{1, operands}}});
      task.stages.push({active, downs(t_), tile_});
    }

    for (int row = 0; row < active.rows; ++row) {
      Run run{Way::along, row, {}, rounds};
      if (t_.splits > 0) add_operands(run, first + std::int64_t{row} * t_.n, columns);
      run.transfers.push(left_transfer(row));
      task.runs.push(run);
    }
    for (int column = 0; column < columns; ++column) {
      Run run{Way::down, column, {}, rounds};
      if (t_.splits == 0) add_operands(run, first + std::int64_t{column} * t_.n, 1);
      run.transfers.push(right_transfer(first + std::int64_t{column} * span(t_)));
      task.runs.push(run);
      task.runs.push({Way::out, column, result_transfers(first + std::int64_t{column} * span(t_), column), rounds});
    }
  }

  [[nodiscard]] Way operand_way() const { return t_.splits > 0 ? Way::along : Way::down; }
  [[nodiscard]] std::int64_t round_columns() const { return std::int64_t{fabric_.columns} * span(t_); }

  void add_operands(Run& run, std::int64_t first, int columns) const {
    for (const RowProgram::Input& operand : operands_) {
      const View& view = operand.view;
      const std::int64_t size = bytes_of(view.type);
      run.transfers.push({view.buffer,
                          view.offset + first * size,
                          {{columns, span(t_) * size}, {operand.is_single ? 1 : rows_, view.pitch}},
                          operand.bytes,
                          round_columns() * size});
    }
  }

  [[nodiscard]] Transfer left_transfer(int row) const {
    const View& view = p_.left;
    const std::int64_t bytes = std::int64_t{t_.depth} * kind_.size(), own = piece_rows(t_);
    const Axis steps{base::round_up(depth_, step_depth(t_)) / t_.depth, bytes};
    if (t_.splits > 0) return {view.buffer, view.offset, {steps, {streamed_rows(t_), view.pitch}}, bytes};
    return {view.buffer,
            view.from(row * own).offset,
            {{downs(t_), fabric_.rows * view.pitch * t_.m},
             steps,
             {t_.m / own, fabric_.rows * own * view.pitch},
             {own, view.pitch}},
            bytes};
  }

  [[nodiscard]] Transfer right_transfer(std::int64_t first) const {
    const View& view = p_.right;
    const std::int64_t steps = base::divide_up<std::int64_t>(depth_, step_depth(t_)), size = kind_.size();
    if (!p_.is_packed)
      return {view.buffer,
              view.offset + first * size,
              {{downs(t_), 0}, {steps, t_.depth * view.pitch}, {span(t_) / t_.n, t_.n * size}, {t_.depth, view.pitch}},
              t_.n * size,
              round_columns() * size};
    const std::int64_t band = steel_kernels::band_bytes(packing_, depth_),
                       bytes = steel_kernels::band_bytes(packing_, step_depth(t_));
    return {view.buffer,
            first / packing_.band * band,
            {{downs(t_), 0}, {steps, bytes}, {span(t_) / packing_.band, band}},
            bytes,
            round_columns() / packing_.band * band};
  }

  Vec<Transfer> result_transfers(std::int64_t first, int column) {
    const std::int64_t size = bytes_of(p_.type), own = piece_rows(t_), pitch = result_.pitch;
    Transfer all{result_.buffer, result_.offset + first * size, {}, width(t_), round_columns() * size};
    if (t_.splits > 0) {
      // The pieces of the idle rows of cores land below the result.
      const std::int64_t pieces = base::divide_up<std::int64_t>(t_.m, own);
      all.axes = {{pieces, own * pitch},
                  {fabric_.rows / t_.splits, pieces * own * pitch},
                  {t_.splits, width(t_)},
                  {own, pitch}};
      return {all};
    }
    const Size padded = downs(t_) * (std::int64_t{fabric_.rows} * t_.m), rows = writes_destination(t_) ? rows_ : padded;
    all.axes = {{rows, pitch}};
    return {all, plan_.junk(Way::out, column, (padded - rows) * width(t_))};
  }

  const Graph& g_;
  const Module& module_;
  const Vec<View>& views_;
  Plan& plan_;
  const Fabric& fabric_;
  Product p_;
  Size rows_ = g_[p_.sums].rows;
  std::int64_t depth_ = g_[g_[p_.sums].a].columns, columns_ = g_[p_.sums].columns;
  Matrices kind_{p_.left.type, fabric_.bfp16&& p_.left.type == Scalar::bf16};
  steel_kernels::Packing packing_ = steel_kernels::packing_of(p_.format);

  Tiling t_;
  Places at_;
  Vec<Group> tile_;
  Vec<RowProgram::Input> operands_;  ///< of the epilogue
  View result_;
};

}  // namespace libsteel::arrays

#pragma once

#include "expr/compiler/copy.hpp"
#include "expr/compiler/decompose.hpp"
#include "expr/compiler/matrices.hpp"

#include <bit>
#include <cstdint>

namespace libsteel::arrays {

/// A core's part in attention: a tile of queries, token by token and head by head, meets the keys a few at a time. Its
/// state is the weighted values, and then each query's total and peak.
class AttentionTile {
 public:
  /// The counters with the first key of a step, the first token's last key, and the number of keys.
  static constexpr int key = first_spare, last = first_spare + 4, end = first_spare + 8;
  /// And those with the sets of queries, and with those whose peaks move in a step: all or none.
  static constexpr int all_sets = first_spare + 12, moving_sets = first_spare + 16;

  const int columns;  ///< of a head, as the cores read it
  const int keys;     ///< in a step
  const int tokens, heads;
  bool sees_all = false;  ///< every query sees every key of every step

  static int most_queries(std::int64_t head) { return static_cast<int>(2048 / head_pitch(head)); }

  AttentionTile(const Fabric& fabric, std::int64_t head, float scale, int token_count, int head_count)
      : columns(static_cast<int>(base::round_up(head, 32))),
        keys(head_pitch(head) == 64    ? 64
             : head_pitch(head) == 256 ? 16
                                       : 32),
        tokens(token_count),
        heads(head_count),
        head_(head),
        scale_(scale),
        kind_{Scalar::bf16, fabric.bfp16 && keys >= 32, fabric.division == Division::lean && token_count > 1} {}

  [[nodiscard]] std::int64_t row_bytes() const { return 2 * std::int64_t{columns}; }
  [[nodiscard]] std::int64_t state_bytes() const { return sums_bytes_ + 2 * numbers_bytes_; }
  [[nodiscard]] int state() const { return state_; }

  /// Takes the queries, one tile for each column of cores. `last` must be set by the time its code runs.
  void start(Step& step, int active_columns, bool causal) const {
    step.along = {tokens * heads * row_bytes(), raw_, active_columns, Apart::columns};
    kind_.clear_tails(step, raw_, tokens * heads, columns, head_);
    kind_.tile(step, kind_.bfp16 ? tiled_ : queries_, raw_, rows_, columns, false);
    if (kind_.bfp16) Matrices::to_bfp16(step, queries_, tiled_, rows_ * columns, false);
    if (!sees_all) step.run("set_reaches", reaches_, last, tokens, heads, causal ? 1 : 0);
    clear(step);
  }

  void clear(Step& step) const {
    step.run("fill", state_, (sums_bytes_ + numbers_bytes_) / line, Wide{0});
    // The new peaks follow the old, and equal them between steps.
    step.run("fill", peaks(state_), 2 * numbers_bytes_ / line, Wide{-1e29F});
    step.run("count", all_sets, zero, zero, 0, Wide{sets_}, Wide{0});
  }

  /// Adds the next keys, which come down, and their values. The first key then moves on by `stride`.
  [[nodiscard]] Vec<Step> add_keys(Take of_keys, Way values_way, Take of_values, int window, bool causal,
                                   int stride) const {
    of_keys.to = of_values.to = raw_;
    Step first{.down = of_keys}, second;
    second.take(values_way) = of_values;
    const int scores = kind_.bfp16 ? tiled_ : raw_, weights = kind_.bfp16 ? raw_ : weights_, elements = keys * columns;
    const int right = kind_.bfp16 ? raw_ : tiled_;
    kind_.clear_tails(first, raw_, keys, columns, head_);
    kind_.tile(first, tiled_, raw_, keys, columns, false);
    if (kind_.bfp16) Matrices::to_bfp16(first, raw_, tiled_, elements, false);
    if (!kind_.bfp16) first.run("transpose_blocks", tiled_, elements / 64);
    first.run("fill", scores, numbers_bytes_ * (keys / 8) / line, Wide{0});
    kind_.multiply(first, scores, queries_, right, rows_, keys, columns);
    if (!sees_all)
      first.run("hide", scores, reaches_, key, last, causal ? tokens - 1 : 0, Wide{window > 0 ? window : INT32_MAX},
                sets_, keys / 8);
    constexpr float lag = 2;  // a weight may reach e to this
    first.run("find_peaks", new_peaks_, moving_sets, peaks(state_), scores, sets_, keys / 8, Wide{lag / scale_});
    raise(first, state_);
    weigh(first, weights, state_ + sums_bytes_, scores, all_sets, keys / 8);
    if (kind_.bfp16) Matrices::to_bfp16(first, weights_, weights, rows_ * keys, false);

    // What lies behind the last key may not be finite.
    if (!sees_all) second.run("clear_rows", raw_, key, end, keys, row_bytes() / line);
    kind_.tile(second, tiled_, raw_, keys, columns, true);
    if (kind_.bfp16) Matrices::to_bfp16(second, raw_, tiled_, elements, true);
    kind_.multiply(second, state_, weights_, right, rows_, columns, keys);
    second.run("count", key, key, zero, 0, Wide{stride}, Wide{0});
    return {first, second};
  }

  /// Takes another core's state, which has `bytes` with its padding, and adds it.
  [[nodiscard]] Step merge(std::int64_t bytes) const {
    Step step{.along = {bytes, raw_}};
    step.run("find_peaks", new_peaks_, moving_sets, peaks(state_), peaks(raw_), sets_, 1, Wide{0.0F});
    raise(step, raw_);
    raise(step, state_);
    step.run("binary<fused::add, float, float>", queries_, state_, raw_, (sums_bytes_ + numbers_bytes_) / vector_bytes,
             vector_bytes, vector_bytes);
    step.run("move", state_, queries_, 1, (sums_bytes_ + numbers_bytes_) / line, 0, 0, line);
    return step;
  }

  /// Gives the results, as a row of heads for each token, in pieces of `width`.
  [[nodiscard]] Step finish(std::int64_t width, std::int64_t piece) const {
    const std::int64_t head_bytes = 2 * head_pitch(head_), pitch = heads * head_bytes;
    Step step{.give = {pitch / width * piece, tiled_, tokens == 1 ? 0 : pitch, width}};
    step.run("invert_totals", factors_, state_ + sums_bytes_, 2 * sets_);
    step.run("rescale", state_, factors_, all_sets, columns / 8);
    step.run("untile", raw_, state_, sets_, columns / 16, sums_bytes_ / sets_, 0);
    step.run("convert<bfloat16, float>", tiled_, raw_, tokens * heads, columns / lanes, head_bytes, 4 * columns);
    return step;
  }

 private:
  [[nodiscard]] int peaks(int state) const { return state + sums_bytes_ + numbers_bytes_; }

  void weigh(Step& step, int weights, int totals, int scores, int sets, int blocks) const {
    constexpr float log2_e = 1.442695F, beyond_range = 89;
    step.run("weigh", weights, totals, scores, new_peaks_, sets, blocks, Wide{scale_ * log2_e},
             Wide{beyond_range / scale_});
  }

  /// Brings a state to the new peaks. Its old peaks are weighed like scores.
  void raise(Step& step, int state) const {
    weigh(step, factors_, weights_, peaks(state), moving_sets, 1);
    step.run("rescale", state, factors_, moving_sets, columns / 8);
    step.run("rescale", state + sums_bytes_, factors_, moving_sets, 1);
    step.run("move", peaks(state), new_peaks_, 1, numbers_bytes_ / line, 0, 0, line);
  }

  std::int64_t head_;
  float scale_;
  Matrices kind_;
  int rows_ = kind_.padded(tokens * heads), sets_ = (rows_ + 7) / 8;
  int numbers_bytes_ = sets_ * 256, sums_bytes_ = numbers_bytes_ * (columns / 8);

  // Places in the workspace. Another's state lies over `raw_` and `tiled_`, and a sum of two over the next three.
  static constexpr int operand_bytes = 8192;
  int raw_ = counters_end, tiled_ = raw_ + operand_bytes;
  int state_ = tiled_ + operand_bytes, new_peaks_ = peaks(state_) + numbers_bytes_,
      factors_ = new_peaks_ + numbers_bytes_;
  int queries_ = factors_ + numbers_bytes_ / 2, weights_ = queries_ + sums_bytes_ / 2;
  int reaches_ = weights_ + base::larger(sums_bytes_ / 2, numbers_bytes_* keys / 16);

 public:
  [[nodiscard]] bool fits(const Fabric& fabric) const { return reaches_ + numbers_bytes_ <= fabric.workspace_bytes(); }
};

/// The engine for attention. Keys come down the columns of cores, and queries and values along the rows.
class AttentionEngine {
 public:
  struct Operands {
    View q, k, v;
    std::int64_t queries = 0;
    Size keys = 0;
    std::int64_t head = 0;
    Size old_keys = 0;  ///< those that the call does not write, and whose values it does not
  };

  AttentionEngine(Plan& plan, const Operands& operands, const api::expr::AttentionOptions& options)
      : plan_(plan), fabric_(plan.fabric), in_(operands), o_(options) {}

  View emit() {
    const std::int64_t bytes = o_.heads * head_bytes();
    const bool few =
        in_.queries * group_ <= AttentionTile::most_queries(in_.head) && in_.queries <= fabric_.piece / line;
    // Without padding between its rows, the heads can be cut back to their size with one copy fewer.
    const std::int64_t padded = few ? base::round_up(o_.kv_heads, fabric_.rows) * group_ * head_bytes() : bytes;
    result_ = plan_.scratch(Scalar::bf16, head_pitch(in_.head) == in_.head ? pitch_for(padded) : padded);
    few ? split_keys() : split_queries();
    return result_;
  }

 private:
  [[nodiscard]] std::int64_t head_bytes() const { return 2 * head_pitch(in_.head); }

  [[nodiscard]] bool are_cached() const { return plan_.is_cache(in_.k) && plan_.is_cache(in_.v); }

  /// Makes the operands readable for `tokens` queries, and for keys up to `reach`.
  void prepare(const AttentionTile& tile, std::int64_t tokens, Size reach, std::int64_t spare) {
    if (!tile.fits(fabric_))
      plan_.failure("attention with heads of ", in_.head, " does not fit a core beside the function's table");
    CopyEngine copier{plan_};
    const std::int64_t tail = tile.row_bytes() - 2 * in_.head, bytes = 2 * in_.head * o_.kv_heads;
    in_.q = copier.readable(in_.q, in_.queries, bytes * group_, tokens, bytes * group_ + tail, tokens);

    for (View* view : {&in_.k, &in_.v}) *view = copier.readable(*view, in_.keys, bytes, reach, bytes + tail, spare);
    if (!are_cached() || tail > 0) in_.old_keys = 0;
  }

  /// The keys that queries from `first` to `end` see: from which on, and in how many steps of `stride`.
  struct Range {
    Size first = 0, steps = 0;
  };
  [[nodiscard]] Range range_of(std::int64_t first, std::int64_t end, std::int64_t stride) const {
    const bool is_all = first == 0 && end == in_.queries;
    const Size needed = o_.causal ? in_.keys - (in_.queries - end) : in_.keys, varying = needed - needed.constant();
    // The blocks of a prompt share one parameter, at the price of up to a step.
    const Size steps = is_all || needed.is_constant() || !o_.causal
                           ? ceil_div(most(needed, 0), stride)
                           : ceil_div(most(varying, 0), stride) + ceil_div(most(needed.constant(), 0), stride);
    if (o_.window == 0) return {0, steps};
    const Size window = ceil_div(o_.window + end - first - 1, stride);
    const Size start = most(in_.keys - in_.queries + first - (o_.window - 1), 0);
    if (is_all || steps.is_constant()) return {start, least(steps, window)};
    return window.constant() * stride < cache_slack / 2 ? Range{start, window} : Range{0, steps};
  }

  /// Sets the counters for a tile whose first token is `first`, plus `tokens` for each earlier core.
  void count(Step& step, const Range& range, std::int64_t first, int tokens, int keys_by_row) {
    const Wide any{INT32_MIN};
    const int formula = plan_.counter(in_.keys);
    const std::int64_t keys = in_.keys.constant(), last = o_.causal ? keys - in_.queries + first : keys - 1;
    step.run("count", AttentionTile::end, formula, zero, 0, Wide{keys}, any);
    const int each = o_.causal ? tokens : 0;
    step.run("count", AttentionTile::last, formula, own_index, each, Wide{last - fabric_.first_core() * each}, any);
    if (range.first != 0)
      step.run("count", AttentionTile::key, formula, zero, 0, Wide{last - (o_.window - 1)}, Wide{0});
    step.run("count", AttentionTile::key, range.first != 0 ? AttentionTile::key : zero, own_row, keys_by_row, Wide{0},
             any);
  }

  /// With many queries, all cores work on one head of keys, and each has its own queries.
  void split_queries() {
    const int queries_each = AttentionTile::most_queries(in_.head);
    const int heads = base::smaller(group_ & -group_, queries_each);
    const int tokens = base::smaller(queries_each / heads, fabric_.piece / line);
    AttentionTile tile{fabric_, in_.head, o_.scale, tokens, heads};
    tile.sees_all = !o_.causal && o_.window == 0 && in_.keys % tile.keys == 0;
    const std::int64_t of_column = std::int64_t{fabric_.rows} * tokens, block = of_column * fabric_.columns;
    const std::int64_t padded = base::round_up(in_.queries, of_column), spare = cache_slack / 2 + 2 * tile.keys;
    prepare(tile, padded,
            o_.window > 0 || !in_.keys.is_constant() ? in_.keys + spare : ceil_div(in_.keys, tile.keys) * tile.keys,
            spare);
    plan_.reach(result_, padded, o_.heads * head_bytes());

    Task task{base::text("attention")};
    for (std::int64_t first = 0; first < in_.queries; first += block) {
      const int columns = static_cast<int>(base::smaller(padded - first, block) / of_column);
      const Range range = range_of(first, base::smaller(first + block, in_.queries), tile.keys);
      Step start;
      count(start, range, first, tokens, 0);
      // The rest of the start is the same in each block.
      Step queries;
      tile.start(queries, columns, o_.causal);
      const Take take{tile.keys * tile.row_bytes()};
      task.stages.push({{fabric_.rows, columns},
                        o_.heads / heads,
                        {{1, {start, queries}},
                         {range.steps, tile.add_keys(take, Way::along, take, o_.window, o_.causal, tile.keys)},
                         {1, {tile.finish(fabric_.piece / tokens, fabric_.piece)}}}});
      for (int part = 0; part < group_; part += heads) add_block(task, tile, range, first, part, columns);
    }
    plan_.add(std::move(task));
  }

  /// For each head of keys, those of its queries' heads that start at `part`.
  void add_block(Task& task, const AttentionTile& tile, const Range& range, std::int64_t first, int part,
                 int columns) const {
    const std::int64_t head = 2 * in_.head, of_column = std::int64_t{fabric_.rows} * tile.tokens,
                       width = fabric_.piece / tile.tokens;
    const auto keys_of = [&](const View& view) {
      return Transfer{
          view.buffer, view.from(range.first).offset, {{range.steps * tile.keys, view.pitch}}, tile.row_bytes(), head};
    };
    for (int row = 0; row < fabric_.rows; ++row) {
      const Transfer queries{in_.q.buffer,
                             in_.q.from(first + std::int64_t{row} * tile.tokens, part * head).offset,
                             {{columns, of_column * in_.q.pitch}, {tile.tokens, in_.q.pitch}, {tile.heads, head}},
                             tile.row_bytes(),
                             group_ * head};
      task.runs.push({Way::along, row, {queries, keys_of(in_.v)}, o_.kv_heads});
    }
    for (int column = 0; column < columns; ++column) {
      task.runs.push({Way::down, column, {keys_of(in_.k)}, o_.kv_heads});
      const Transfer results{result_.buffer,
                             result_.from(first + column * of_column, part * head_bytes()).offset,
                             {{tile.heads * head_bytes() / width, width}, {of_column, result_.pitch}},
                             width,
                             group_ * head_bytes()};
      task.runs.push({Way::out, column, {results}, o_.kv_heads});
    }
  }

  /// With few queries, each column has a head of keys, and its cores take turns on those. A second task merges their
  /// states.
  void split_keys() {
    const AttentionTile tile{fabric_, in_.head, o_.scale, static_cast<int>(in_.queries), group_};
    const int stride = fabric_.rows * tile.keys;
    const Range range = range_of(0, in_.queries, stride);
    prepare(tile, in_.queries, range.first + range.steps * stride, 2 * std::int64_t{stride});
    const std::int64_t bytes = base::round_up(tile.state_bytes(), fabric_.piece);
    const View states = plan_.scratch(Scalar::f32, fabric_.rows * bytes);
    plan_.reach(states, o_.kv_heads, states.pitch);

    Task task{base::text("attention")};
    for (int first = 0; first < o_.kv_heads; first += fabric_.columns) {
      const int columns = base::smaller(fabric_.columns, o_.kv_heads - first);
      Step start;
      count(start, range, 0, 0, tile.keys);
      tile.start(start, columns, o_.causal);
      const Take by_rows{tile.keys * tile.row_bytes(), 0, fabric_.rows, Apart::rows},
          by_columns{by_rows.bytes, 0, columns, Apart::columns};
      const Vec<Step> steps = tile.add_keys(by_rows, are_cached() ? Way::down : Way::along,
                                            are_cached() ? by_rows : by_columns, o_.window, o_.causal, stride);
      task.stages.push(
          {{fabric_.rows, columns}, 1, {{1, {start}}, {range.steps, steps}, {1, {{.give = {bytes, tile.state()}}}}}});
      add_heads(task, tile, range, first, columns);
      for (int column = 0; column < columns; ++column)
        task.runs.push({Way::out,
                        column,
                        {{states.buffer,
                          states.from(first + column).offset,
                          {{bytes / fabric_.piece, fabric_.piece}, {fabric_.rows, bytes}},
                          fabric_.piece}}});
    }
    plan_.add(std::move(task));
    merge(tile, states, bytes);
  }

  /// Brings each column its head, from head `first` on. Cached values take turns with their keys, so that both can flow
  /// while the call still computes its own.
  void add_heads(Task& task, const AttentionTile& tile, const Range& range, int first, int columns) const {
    const std::int64_t head = 2 * in_.head, stride = std::int64_t{fabric_.rows} * tile.keys;
    for (int row = 0; row < fabric_.rows; ++row) {
      Run run{Way::along,
              row,
              {{in_.q.buffer,
                in_.q.offset + first * head * group_,
                {{columns, group_ * head}, {in_.queries, in_.q.pitch}, {group_, head}},
                tile.row_bytes()}}};
      if (!are_cached())
        run.transfers.push({in_.v.buffer,
                            in_.v.from(range.first + std::int64_t{row} * tile.keys, first * head).offset,
                            {{range.steps, stride * in_.v.pitch}, {columns, head}, {tile.keys, in_.v.pitch}},
                            tile.row_bytes()});
      task.runs.push(run);
    }
    const Size old = first == 0 && range.first == 0 ? least(in_.old_keys / stride, range.steps) : 0;
    for (int column = 0; column < columns; ++column) {
      const auto add = [&](Size from, Size steps, bool is_old) {
        Run run{Way::down, column, {}, steps, is_old};
        for (const View* view : {&in_.k, &in_.v})
          if (view == &in_.k || are_cached())
            run.transfers.push({view->buffer,
                                view->from(range.first + from * stride, (first + column) * head).offset,
                                {{stride, view->pitch}},
                                tile.row_bytes(),
                                stride * view->pitch});
        if (steps != 0) task.runs.push(run);
      };
      add(0, old, true);
      add(old, range.steps - old, false);
    }
  }

  /// One column does it, so that the host has one wait. Each of its cores has a head of keys.
  void merge(const AttentionTile& tile, const View& states, std::int64_t bytes) {
    const std::int64_t of_group = group_ * head_bytes();
    const auto most_width =
        fabric_.piece / static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(in_.queries)));
    const std::int64_t width = base::smaller(of_group & -of_group, most_width), rows = fabric_.piece / width;
    plan_.reach(result_, rows, result_.pitch);
    Step start;
    tile.clear(start);
    const Vec<Group> groups{
        {1, {start}}, {fabric_.rows, {tile.merge(bytes)}}, {1, {tile.finish(width, fabric_.piece)}}};
    Task task{base::text("merge of attention")};
    const int rounds = o_.kv_heads / fabric_.rows, rest = o_.kv_heads % fabric_.rows;
    if (rounds > 0) task.stages.push({{fabric_.rows, 1}, rounds, groups});
    if (rest > 0) task.stages.push({{rest, 1}, 1, groups});
    for (int row = 0; row < fabric_.rows; ++row)
      task.runs.push({Way::along,
                      row,
                      {{states.buffer,
                        states.from(row).offset,
                        {{rounds + (row < rest ? 1 : 0), fabric_.rows * states.pitch}},
                        states.pitch}}});
    task.runs.push({Way::out,
                    0,
                    {{result_.buffer,
                      0,
                      {{rounds + (rest > 0 ? 1 : 0), fabric_.rows * of_group},
                       {of_group / width, width},
                       {fabric_.rows, of_group},
                       {rows, result_.pitch}},
                      width}}});
    plan_.add(std::move(task));
  }

  Plan& plan_;
  const Fabric& fabric_;
  Operands in_;
  api::expr::AttentionOptions o_;
  int group_ = o_.heads / o_.kv_heads;
  View result_;
};

}  // namespace libsteel::arrays

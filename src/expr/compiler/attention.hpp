#pragma once

#include "expr/compiler/attention_tile.hpp"
#include "expr/compiler/copy.hpp"

#include <bit>
#include <cstdint>

namespace libsteel::arrays {

/// The engine for attention. Keys come down the columns of cores, and queries and any bias along the rows. Values take
/// turns with their keys if they lie beside them, and else come along too.
class AttentionEngine {
 public:
  struct Operands {
    View q, k, v;
    std::int64_t queries = 0;
    Size keys = 0;
    std::int64_t head = 0;
    Size old_keys = 0, old_values = 0;  ///< the first so many of a cache, which the call does not write
    View bias = {};                     ///< of floats, for each query and key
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
    const bool has_many_heads = 2 * o_.kv_heads > fabric_.cores() && o_.kv_heads % fabric_.rows == 0;
    if (!few)
      split_queries();
    else if (has_many_heads && !in_.bias.exists())
      split_heads();
    else
      split_keys();
    return result_;
  }

 private:
  [[nodiscard]] std::int64_t head_bytes() const { return 2 * head_pitch(in_.head); }

  [[nodiscard]] bool are_paired() const {
    return in_.bias.exists() || (plan_.buffers[in_.k.buffer].is_paired && plan_.buffers[in_.v.buffer].is_paired);
  }

  /// Makes the operands readable for `tokens` queries, and for keys up to `reach`.
  void prepare(const AttentionTile& tile, std::int64_t tokens, Size reach, std::int64_t spare) {
    if (!tile.fits(fabric_))
      plan_.failure("attention with heads of ", in_.head, " does not fit a core beside the function's table");
    CopyEngine copier{plan_};
    const std::int64_t tail = tile.row_bytes() - 2 * in_.head, bytes = 2 * in_.head * o_.kv_heads;
    in_.q = copier.readable(in_.q, in_.queries, bytes * group_, tokens, bytes * group_ + tail, tokens);

    if (in_.bias.exists()) {
      // Only two streams come in, so a copy puts the values beside their keys.
      const std::int64_t width = base::round_up(bytes, line);
      for (View both = plan_.scratch(Scalar::bf16, pitch_for(2 * width)); View * view : {&in_.k, &in_.v}) {
        both.type = view->type;
        copier.copy_rows(*view, both, in_.keys, bytes);
        *view = std::exchange(both, both.from(0, width));
      }
      in_.bias = copier.readable(in_.bias, in_.queries, in_.bias.pitch, tokens, in_.bias.pitch + 4 * spare, 0);
    }
    for (View* view : {&in_.k, &in_.v}) *view = copier.readable(*view, in_.keys, bytes, reach, bytes + tail, spare);
    if (!plan_.is_cache(in_.k) || tail > 0 || (are_paired() && in_.old_values != in_.old_keys)) in_.old_keys = 0;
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
    step.run("count", AttentionTile::last, formula, own_index, each, Wide{last}, any);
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
    AttentionTile tile{fabric_, in_.head, o_, tokens, heads};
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
      tile.start(queries, columns);
      const Take take{tile.keys * tile.row_bytes()};
      const bool is_biased = in_.bias.exists();
      const Vec<Step> steps =
          tile.add_keys({Way::down, take, in_.k.type}, {is_biased ? Way::down : Way::along, take, in_.v.type},
                        is_biased ? Take{tile.bias_bytes(), 0, columns, Apart::columns} : Take{}, tile.keys);
      task.stages.push(
          {{fabric_.rows, columns},
           o_.heads / heads,
           {{1, {start, queries}}, {range.steps, steps}, {1, {tile.finish(fabric_.piece / tokens, fabric_.piece)}}}});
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
      const Transfer bias{
          in_.bias.buffer,
          in_.bias.from(first + std::int64_t{row} * tile.tokens).offset + range.first * 4,
          {{range.steps, 4 * tile.keys}, {columns, of_column * in_.bias.pitch}, {tile.tokens, in_.bias.pitch}},
          4 * tile.keys};
      task.runs.push({Way::along, row, {queries, in_.bias.exists() ? bias : keys_of(in_.v)}, o_.kv_heads});
    }
    Transfer keys = keys_of(in_.k);
    if (in_.bias.exists())
      keys.axes = {{range.steps, tile.keys * in_.k.pitch},
                   {2, (in_.v.offset - in_.k.offset).constant()},
                   {tile.keys, in_.k.pitch}};
    for (int column = 0; column < columns; ++column) {
      task.runs.push({Way::down, column, {keys}, o_.kv_heads});
      const Transfer results{result_.buffer,
                             result_.from(first + column * of_column, part * head_bytes()).offset,
                             {{tile.heads * head_bytes() / width, width}, {of_column, result_.pitch}},
                             width,
                             group_ * head_bytes()};
      task.runs.push({Way::out, column, {results}, o_.kv_heads});
    }
  }

  /// With few queries and many heads of keys, each core has a head to itself.
  void split_heads() {
    const AttentionTile tile{fabric_, in_.head, o_, static_cast<int>(in_.queries), group_};
    const Range range = range_of(0, in_.queries, tile.keys);
    prepare(tile, in_.queries, range.first + range.steps * tile.keys, 2 * std::int64_t{tile.keys});
    const std::int64_t head = 2 * in_.head, of_column = fabric_.rows * head;
    const auto keys_of = [&](const View& view, Size from, Size steps, int first, const Axis& heads) {
      return Transfer{view.buffer,
                      view.from(range.first + from * tile.keys, first * head).offset,
                      {{steps, tile.keys * view.pitch}, heads, {tile.keys, view.pitch}},
                      tile.row_bytes()};
    };
    Task task{base::text("attention")};
    for (int first = 0; first < o_.kv_heads; first += fabric_.cores()) {
      const int columns = base::smaller(fabric_.columns, (o_.kv_heads - first) / fabric_.rows);
      Step start;
      count(start, range, 0, 0, 0);
      tile.start(start, columns);
      const std::int64_t bytes = tile.keys * tile.row_bytes();
      const Vec<Step> steps =
          tile.add_keys({Way::down, {bytes, 0, fabric_.rows, Apart::rows}, in_.k.type},
                        {Way::along, {bytes, 0, columns, Apart::columns}, in_.v.type}, {}, tile.keys);
      task.stages.push({{fabric_.rows, columns},
                        1,
                        {{1, {start}}, {range.steps, steps}, {1, {tile.finish(result_width(), fabric_.piece)}}}});
      for (int row = 0; row < fabric_.rows; ++row)
        task.runs.push({Way::along,
                        row,
                        {queries_of(tile, first + row, {columns, group_ * of_column}),
                         keys_of(in_.v, 0, range.steps, first + row, {columns, of_column})}});
      const Size old = old_steps(range, first, tile.keys);
      for (int column = 0; column < columns; ++column) {
        const int own = first + column * fabric_.rows;
        task.runs.push({Way::down, column, {keys_of(in_.k, 0, old, own, {fabric_.rows, head})}, 1, old != 0});
        task.runs.push({Way::down, column, {keys_of(in_.k, old, range.steps - old, own, {fabric_.rows, head})}});
        task.runs.push({Way::out, column, {results_of(own, 1)}});
      }
    }
    plan_.add(std::move(task));
  }

  /// Of the few queries that share a head of keys, for some such heads from `first` on.
  [[nodiscard]] Transfer queries_of(const AttentionTile& tile, int first, const Axis& heads) const {
    const std::int64_t head = 2 * in_.head;
    return {in_.q.buffer,
            in_.q.offset + first * head * group_,
            {heads, {in_.queries, in_.q.pitch}, {group_, head}},
            tile.row_bytes()};
  }

  /// The first steps of a round, whose keys can flow before the call has computed its own.
  [[nodiscard]] Size old_steps(const Range& range, int first_head, std::int64_t stride) const {
    return first_head == 0 && range.first == 0 ? least(in_.old_keys / stride, range.steps) : 0;
  }

  /// The bytes of each query's row in a piece of the few queries' results.
  [[nodiscard]] std::int64_t result_width() const {
    const std::int64_t of_group = group_ * head_bytes();
    return base::smaller(
        of_group & -of_group,
        fabric_.piece / static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(in_.queries))));
  }

  /// What a column gives if each of its cores finishes a head of keys in each round, from head `first` on.
  Transfer results_of(int first, int rounds) {
    const std::int64_t of_group = group_ * head_bytes(), width = result_width(), rows = fabric_.piece / width;
    plan_.reach(result_, rows, result_.pitch);
    return {
        result_.buffer,
        first * of_group,
        {{rounds, fabric_.rows * of_group}, {of_group / width, width}, {fabric_.rows, of_group}, {rows, result_.pitch}},
        width};
  }

  /// With few queries and few heads, each column has a head of keys, and its cores take turns on those. A second task
  /// merges their states.
  void split_keys() {
    const AttentionTile tile{fabric_, in_.head, o_, static_cast<int>(in_.queries), group_};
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
      tile.start(start, columns);
      const Take by_rows{tile.keys * tile.row_bytes(), 0, fabric_.rows, Apart::rows},
          by_columns{by_rows.bytes, 0, columns, Apart::columns};
      const Vec<Step> steps =
          tile.add_keys({Way::down, by_rows, in_.k.type},
                        {are_paired() ? Way::down : Way::along, are_paired() ? by_rows : by_columns, in_.v.type},
                        {in_.bias.exists() ? tile.bias_bytes() : 0}, stride);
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

  /// Brings each column its head, from head `first` on. The old rows of a cache flow down while the call still computes
  /// its own.
  void add_heads(Task& task, const AttentionTile& tile, const Range& range, int first, int columns) const {
    const std::int64_t head = 2 * in_.head, stride = std::int64_t{fabric_.rows} * tile.keys;
    for (int row = 0; row < fabric_.rows; ++row) {
      Run run{Way::along, row, {queries_of(tile, first, {columns, group_ * head})}};
      if (in_.bias.exists())
        run.transfers.push({in_.bias.buffer,
                            in_.bias.offset + (range.first + std::int64_t{row} * tile.keys) * 4,
                            {{range.steps, 4 * stride}, {in_.queries, in_.bias.pitch}},
                            4 * tile.keys});
      if (!are_paired())
        run.transfers.push({in_.v.buffer,
                            in_.v.from(range.first + std::int64_t{row} * tile.keys, first * head).offset,
                            {{range.steps, stride * in_.v.pitch}, {columns, head}, {tile.keys, in_.v.pitch}},
                            tile.row_bytes()});
      task.runs.push(run);
    }
    const Size old = old_steps(range, first, stride);
    for (int column = 0; column < columns; ++column) {
      const auto add = [&](Size from, Size steps, bool is_old) {
        Run run{Way::down, column, {}, steps, is_old};
        for (const View* view : {&in_.k, &in_.v})
          if (view == &in_.k || are_paired())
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
    Step start;
    tile.clear(start);
    const Vec<Group> groups{
        {1, {start}}, {fabric_.rows, {tile.merge(bytes)}}, {1, {tile.finish(result_width(), fabric_.piece)}}};
    if (fabric_.balances()) plan_.turn_to(Trade::rows);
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
    task.runs.push({Way::out, 0, {results_of(0, rounds + (rest > 0 ? 1 : 0))}});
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

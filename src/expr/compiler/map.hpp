#pragma once

#include "expr/compiler/attention.hpp"
#include "expr/compiler/fuse.hpp"
#include "expr/compiler/patches.hpp"
#include "expr/compiler/product.hpp"
#include "expr/compiler/rows.hpp"

#include <cstdint>
#include <map>

namespace libsteel::arrays {

/// Gives each node that must lie in DRAM a view, and its work to an engine. Row operations stay without one until
/// something needs it, and so run together.
class Mapper {
 public:
  Mapper(Graph& graph, const Module& module, int arguments, Plan& plan)
      : g_(graph),
        module_(module),
        arguments_(arguments),
        plan_(plan),
        copier_(plan),
        fusion_(graph, plan.fabric.division.is_lean) {}

  void run() {
    // Taking the nodes in order keeps the recursion shallow, and the caches' reads and writes in theirs.
    const int count = g_.nodes.size();
    Vec<int> depth(count);
    for (int id = 0; id < count && !plan_.failure; ++id) {
      const Node node = g_[id];
      if (fusion_.uses[id] == 0 || g_.is_empty(id)) continue;
      if (node.code == result) {
        deliver(node);
      } else if (node.code == write_cache || node.code == read_cache || (is_leaf(id) && !is_wanted_as_result(id))) {
        view_of(id);
      } else if (!is_leaf(id)) {
        for (const int operand : {node.a, node.b, node.c})
          if (operand >= 0) depth[id] = base::larger(depth[id], depth[operand] + 1);
        if (depth[id] > longest_chain && !is_in_epilogue(id)) view_of(id), depth[id] = 0;
      }
    }
    plan_.turn_to(Crew{0, plan_.fabric.target.columns});
  }

 private:
  using enum Opcode;
  using Output = RowProgram::Output;
  static constexpr int longest_chain = 64;

  [[nodiscard]] std::int64_t row_bytes(int id) const { return g_[id].columns * bytes_of(g_[id].type); }
  [[nodiscard]] bool has_view(int id) const { return views_.has(id) && views_[id].exists(); }
  [[nodiscard]] int product_of(int id) const { return fusion_.product.has(id) ? fusion_.product[id] : -1; }
  [[nodiscard]] bool is_in_epilogue(int id) const { return fusion_.is_inside(id); }
  /// Whether a row program reads it, and does not compute it.
  [[nodiscard]] bool is_leaf(int id) const {
    return has_view(id) || product_of(id) >= 0 || g_[id].code == sine ||
           (!is_row_operation(g_[id]) && !is_in_epilogue(id));
  }
  [[nodiscard]] bool is_wanted_as_result(int id) const {
    for (const int root : g_.roots)
      if (g_[root].a == id) return true;
    return g_[id].code == argument || g_[id].code == weights || g_[id].code == join_rows;
  }

  /// A lossy function rounds what it hands from one stage to the next, unless its caller is to see it.
  [[nodiscard]] bool may_round(int id) const {
    return plan_.fabric.bfp16 && g_[id].type == Scalar::f32 && !is_wanted_as_result(id);
  }

  View remember(int id, const View& view) {
    views_.resize(g_.nodes.size());
    return views_[id] = view;
  }

  /// Its type may be narrower than the node's.
  View view_of(int id, const View& destination = {}) {
    if (has_view(id)) return views_[id];
    if (plan_.failure) return plan_.scratch(g_[id].type, line);
    return remember(id, make(id, destination));
  }

  /// In the node's own type.
  View exact_view_of(int id, const View& destination = {}) {
    const View view = view_of(g_.narrowest(id), g_.narrowest(id) == id ? destination : View{});
    return view.type == g_[id].type ? view : rows_task(id, destination);
  }

  View make(int id, const View& destination) {
    const Node node = g_[id];
    if (product_of(id) >= 0) return product_task(product_of(id), id, destination);
    switch (node.code) {
      case argument:
        return import(node);
      case weights:
        return constant_view(node.slot);
      case write_cache:
      case read_cache:
        return cache_view(id);
      case slice_rows:
        return view_of(node.a).from(g_[node.b].number);
      case reshape:
        return reshaped(node);
      case reinterpret: {
        View view = exact_view_of(node.a);
        view.type = node.type;
        return view;
      }
      case join_rows:
        return stacked(id, destination);
      case transpose:
        return transposed(node, destination);
      case patches:
        return patches_of(node);
      case masked:
        return view_of(node.a);
      case attention:
        return attend(node);
      default:
        break;
    }
    if (g_.narrowest(id) != id) return view_of(node.a);
    if (node.code == slice_columns && is_leaf(node.a)) {
      const View whole = view_of(node.a);
      if (const std::int64_t start = node.imm * bytes_of(whole.type); start % hw::word_bytes == 0)
        return whole.from(0, start);
    }
    return rows_task(id, destination);
  }

  // The call's own tensors. They have no padding, so their rows may not be whole words.

  View tensor(int index, const Node& node) {
    const std::int64_t bytes = node.columns * bytes_of(node.type);
    const Size all = node.rows.is_constant() ? Size{base::round_up(node.rows.constant() * bytes, hw::word_bytes)}
                                             : node.rows * bytes;
    return {plan_.buffers.push({Buffer::Kind::argument, index, all}), node.type, bytes, 0, bytes};
  }
  View import(const Node& node) { return unpacked(tensor(node.slot, node), node); }

  void deliver(const Node& node) { write_dense(node.a, tensor(arguments_ + static_cast<int>(node.imm), node)); }

  /// The fewest rows of so many bytes that are whole words.
  static int rows_in_words(std::int64_t bytes) { return bytes % 4 == 0 ? 1 : bytes % 2 == 0 ? 2 : 4; }

  int node_for(const View& view, Size rows, std::int64_t columns) {
    const int id = g_.nodes.push({{.code = argument, .type = view.type}, {rows, columns}});
    return remember(id, view), id;
  }

  void copy_flat(View from, View to, Size bytes) {
    from.pitch = to.pitch = hw::word_bytes;
    if (bytes.is_constant()) return copier_.copy_rows(from, to, 1, base::round_up(bytes.constant(), hw::word_bytes));
    copier_.copy_rows(from, to, ceil_div(bytes, hw::word_bytes), hw::word_bytes);
  }

  /// From rows without gaps to rows that start on words. A few rows together are whole words, and the cores cut those
  /// up.
  View unpacked(View dense, const Extents& extents) {
    const std::int64_t bytes = extents.columns * bytes_of(dense.type);
    const int together = rows_in_words(bytes);
    if (together == 1 || extents.rows == 1) return dense.pitch = base::round_up(bytes, hw::word_bytes), dense;
    const View grouped = plan_.scratch(dense.type, together * bytes),
               result = plan_.scratch(dense.type, pitch_for(bytes));
    copy_flat(dense, grouped, extents.rows * bytes);
    const Size groups = ceil_div(extents.rows, together);
    const int all = node_for(grouped, groups, together * extents.columns);
    for (int row = 0; row < together; ++row) {
      View each = result.from(row);
      each.pitch *= together;
      copier_.copy_rows(view_of(g_.slice_columns(all, row * extents.columns, extents.columns)), each, groups,
                        base::round_up(bytes, hw::word_bytes));
    }
    return result;
  }

  /// The way back. It may write up to the end of the last word.
  void write_dense(int id, const View& to) {
    const Node node = g_[id];
    const int together = node.rows == 1 ? 1 : rows_in_words(row_bytes(id));
    View from = exact_view_of(id, to.pitch % hw::word_bytes == 0 ? to : View{});
    if (from.buffer == to.buffer) return;
    if (together == 1) return copier_.copy_rows(from, to, node.rows, base::round_up(row_bytes(id), hw::word_bytes));
    const Size groups = ceil_div(node.rows, together);
    from = copier_.readable(from, node.rows, row_bytes(id), groups * together,
                            base::round_up(row_bytes(id), hw::word_bytes), together);
    int all = g_.zeros(node.type, groups, 0);
    for (int row = 0; row < together; ++row) {
      View each = from.from(row);
      each.pitch *= together;
      all = g_.join(join_columns, all, node_for(each, groups, node.columns));
    }
    const View dense = plan_.scratch(node.type, row_bytes(all));
    copier_.copy_rows(view_of(all), dense, groups, dense.pitch);
    copy_flat(dense, to, node.rows * row_bytes(id));
  }

  // Constants and caches.

  View constant_view(int index) {
    const Constant constant = g_.constants[index];
    for (int buffer = 0; buffer < plan_.buffers.size(); ++buffer)
      if (plan_.buffers[buffer].kind == Buffer::Kind::constant && plan_.buffers[buffer].index == index)
        return {buffer, constant.type(), constant.pitch(), 0, constant.pitch()};
    plan_.buffers.push({Buffer::Kind::constant, index, constant.bytes() + constant.slack()});
    return constant_view(index);
  }

  View cache_view(int id) {
    const Node node = g_[id];
    int buffer = 0;
    while (plan_.buffers.has(buffer) &&
           (plan_.buffers[buffer].kind != Buffer::Kind::cache || plan_.buffers[buffer].index != node.slot))
      ++buffer;
    const api::expr::detail::Outline cache = module_.caches[node.slot];
    const std::int64_t bytes = base::round_up(2 * node.columns, hw::word_bytes);
    if (!plan_.buffers.has(buffer)) plan_.buffers.push(cache_buffer(node.slot, cache));
    // Reading past the end of a borrowed row reaches the next, and at last the spare ones.
    const View all = cache.is_borrowed()
                         ? View{buffer, node.type, bytes, 0, (1 + cache.spare_rows / 8) * bytes}
                         : View{buffer, node.type, cache_pitch(node.columns), 0, cache_width(node.columns)};
    if (node.code == write_cache && !g_.is_empty(node.a)) {
      const View to = all.from(g_[node.b].number);
      const View from = view_of(node.a, fusion_.uses[node.a] == 1 && bytes == 2 * node.columns ? to : View{});
      if (from != to) copier_.copy_rows(from, to, g_[node.a].rows, bytes);
    }
    for (const int root : g_.roots) {
      if (root <= id || g_[root].code != write_cache || g_[root].slot != node.slot || fusion_.uses[id] == 1) continue;
      const View before = plan_.scratch(node.type, pitch_for(bytes));
      copier_.copy_rows(all, before, node.rows, bytes);
      return before;
    }
    return all;
  }

  // What the copy engine does.

  View reshaped(const Node& node) {
    View view = exact_view_of(node.a);
    if (view.pitch != row_bytes(node.a) && g_[node.a].rows != 1) {
      view = plan_.scratch(node.type, row_bytes(node.a));
      write_dense(node.a, view);
    }
    if (!plan_.is_scratch(view)) view.room = node.columns * bytes_of(node.type);
    return unpacked(view, node);
  }

  View stacked(int id, const View& destination) {
    const View all = destination.exists() ? destination : plan_.scratch(g_[id].type, pitch_for(row_bytes(id)));
    Size row = 0;
    for (Vec<int> parts{id}; !parts.empty();) {
      const int part = parts.back();
      parts.pop();
      if (g_[part].code == join_rows && !has_view(part)) {
        parts.push(g_[part].b);
        parts.push(g_[part].a);
        continue;
      }
      copier_.copy_rows(exact_view_of(part), all.from(row), g_[part].rows,
                        base::round_up(row_bytes(id), hw::word_bytes));
      row = row + g_[part].rows;
    }
    return all;
  }

  /// A DMA turns whole words.
  View transposed(const Node& node, const View& destination) {
    const View from = exact_view_of(node.a),
               to = destination.exists() ? destination : plan_.scratch(node.type, pitch_for(4 * node.columns));
    plan_.reach(to, node.rows, 4 * node.columns);
    copier_.copy({{from.buffer, from.offset, {{node.columns, from.pitch}}, 4}, 4},
                 {{to.buffer, to.offset, {}, 4 * node.columns}, to.pitch}, node.rows);
    return to;
  }

  View patches_of(const Node& node) {
    const api::expr::Window w = module_.windows[node.options()];
    const Size images = g_[node.a].rows / (std::int64_t{w.height} * w.width);
    return PatchEngine{plan_, w, images, row_bytes(node.a)}.emit(exact_view_of(node.a),
                                                                 padding_word(g_[node.b], node.type));
  }

  static Wide padding_word(const Node& constant, Scalar type) {
    const std::int64_t bits = constant.bits();
    return Wide{type == Scalar::bf16 ? (bits >> 16) * 0x10001 : type == Scalar::i8 ? (bits & 0xFF) * 0x1010101 : bits};
  }

  // The other engines.

  View attend(const Node& node) {
    const api::expr::AttentionOptions options = module_.attentions[node.options()];
    const Node keys = g_[node.b];
    AttentionEngine::Operands operands{view_of(node.a),      view_of(node.b), view_of(node.c),
                                       node.rows.constant(), keys.rows,       keys.columns / options.kv_heads};
    const auto is_only_write = [&](const Node& write) {
      int writes = 0;
      for (const int root : g_.roots) writes += g_[root].code == write_cache && g_[root].slot == write.slot ? 1 : 0;
      return write.code == write_cache && writes == 1;
    };
    if (is_only_write(keys)) operands.old_keys = g_[keys.b].number;
    if (is_only_write(g_[node.c])) operands.old_values = g_[g_[node.c].b].number;
    if (g_[node.a].code == masked) operands.bias = exact_view_of(g_[node.a].b);
    plan_.turn_to(Trade::attention);
    return AttentionEngine{plan_, operands, options}.emit();
  }

  View product_task(int sums, int end, const View& destination) {
    const Node node = g_[sums];
    const bool rounds = may_round(end);
    const View left = exact_view_of(node.a);
    Product product{node.rows,
                    g_[node.a].columns,
                    node.columns,
                    {left.type, plan_.fabric.bfp16 && left.type == Scalar::bf16},
                    left};
    product.type = rounds ? Scalar::bf16 : g_[end].type;
    product.kind.whole_sets = plan_.fabric.division.is_lean && plan_.fabric.few_rows && node.rows != 1;
    product.sharers = fusion_.uses[node.a];
    product.is_packed = node.code == linear;
    product.right = product.is_packed ? constant_view(node.slot) : exact_view_of(node.b);
    if (product.is_packed) product.format = g_.constants[node.slot].outline.format;
    if (!rounds) product.destination = destination;
    for (int id = sums + 1; id <= end; ++id) {
      if (fusion_.sums_of(id) != sums) continue;
      for (const int operand : {g_[id].a, g_[id].b, g_[id].c})
        if (operand >= 0 && fusion_.sums_of(operand) != sums && g_[operand].code != constant) view_of(operand);
    }
    views_.resize(g_.nodes.size());
    plan_.turn_to(Trade::products);
    return ProductEngine{g_, module_, views_, plan_, product, sums, end}.emit();
  }

  /// The nodes that a row program for `id` computes, operands first. Its leaves get their views.
  void collect(int id, Vec<int>& members, Vec<int>& uses) {
    for (const int operand : {g_[id].a, g_[id].b, g_[id].c}) {
      if (operand < 0) continue;
      if (is_leaf(operand)) {
        view_of(operand);
      } else if (const int known = members.find(operand); known >= 0) {
        ++uses[known];
      } else {
        collect(operand, members, uses);
        uses.back() = 1;
      }
    }
    members.push(id);
    uses.push(0);
  }

  /// Whether a node is as quickly computed again as read.
  [[nodiscard]] bool is_cheap(int id) const {
    const Node node = g_[id];
    return is_leaf(id) || node.a < 0 ||
           ((node.code == cast || node.code == slice_columns || node.code == repeat_columns) && is_cheap(node.a));
  }

  /// Computes a node in its own type, with those on its way that others need too. What does not fit a core is cut up.
  View rows_task(int id, const View& destination) {
    const Node node = g_[id];
    Vec<int> members, uses;
    do {  // the view of one leaf may bring those of other nodes with it
      members.clear();
      uses.clear();
      if (!has_view(id)) collect(id, members, uses);
    } while (has_stale(members) && !plan_.failure);
    if (has_view(id) && views_[id].type == node.type) return views_[id];
    if (plan_.failure) return plan_.scratch(node.type, line);

    plan_.turn_to(node.code == sine ? Trade::angles : Trade::rows);
    Vec<Output> outputs;
    bool serves_operand = false;
    for (int i = 0; i + 1 < members.size(); ++i) {
      const int member = members[i];
      const bool is_shared = fusion_.uses.has(member) && fusion_.uses[member] > uses[i];
      if (!is_shared || g_[member].rows != node.rows || is_cheap(member) || g_.narrowest(member) != member) continue;
      // A residual, on its way past the product that the node feeds.
      const bool rounds = node.type == Scalar::bf16 && g_[member].columns == node.columns && may_round(member);
      if (rounds && node.code == cast && node.a == member && !destination.exists())
        serves_operand = true;
      else
        outputs.push({member, rounds ? Scalar::bf16 : g_[member].type, 0, g_[member].columns});
    }
    outputs.push({id, node.type, 0, node.columns});
    if (const View view = emit_rows(outputs, outputs.size() == 1 ? destination : View{}); view.exists())
      return serves_operand ? remember(node.a, view) : view;

    for (const int member : members) {
      if (member == id || !(ir::is(g_[member].code, ir::spans_row) || member == outputs[0].node)) continue;
      view_of(member);
      return rows_task(id, destination);
    }
    if (ir::is(node.code, ir::spans_row)) return view_of(in_two_steps(node));
    return !members.empty() && can_fold(members) ? folded(members) : in_chunks(id, destination);
  }

  /// Whether they are element-wise work on one row, whose operands may be read past their end.
  [[nodiscard]] bool can_fold(const Vec<int>& members) const {
    const Node last = g_[members.back()];
    for (const int id : members) {
      if (g_[id].code == constant && g_[id].columns == 1) continue;
      if (!is_elementwise(g_[id]) || g_[id].columns != last.columns) return false;
      for (const int operand : {g_[id].a, g_[id].b, g_[id].c})
        if (has_view(operand) && (!plan_.is_scratch(views_[operand]) || g_[operand].columns != last.columns))
          return false;
    }
    return last.rows == 1 && plan_.fabric.few_rows && plan_.fabric.rows > 1;
  }

  /// One long row, as a shorter one for each core of a column.
  View folded(const Vec<int>& members) {
    const Node last = g_[members.back()];
    const int rows = plan_.fabric.rows, size = bytes_of(last.type);
    const Extents extents{rows,
                          base::round_up(base::divide_up<std::int64_t>(last.columns, rows), plan_.fabric.piece / size)};
    std::map<int, int> twins;
    for (const int id : members) {
      ir::Op op = g_[id];
      for (int* operand : {&op.a, &op.b, &op.c}) {
        if (has_view(*operand) && !twins.contains(*operand)) {
          View view = views_[*operand];
          view.pitch = extents.columns * bytes_of(view.type);
          twins[*operand] = g_.cast(node_for(view, rows, extents.columns), g_[*operand].type);
        }
        if (*operand >= 0) *operand = twins.at(*operand);
      }
      twins[id] = op.code == constant ? id : g_.nodes.push({op, extents});
    }
    const View dense = plan_.scratch(last.type, extents.columns * size), view = rows_task(twins[members.back()], dense);
    if (view != dense) copier_.copy_rows(view, dense, rows, dense.pitch);
    return {dense.buffer, dense.type, rows * dense.pitch, 0, dense.room};
  }

  [[nodiscard]] bool has_stale(const Vec<int>& members) const {
    for (const int member : members)
      if (has_view(member)) return true;
    return false;
  }

  /// The most rows that a tile of the outputs can have, or 0.
  int tile_rows(const Vec<Output>& outputs, int wanted) {
    views_.resize(g_.nodes.size());
    const Size rows = g_[outputs[0].node].rows;
    while (wanted > 0 && !RowEngine{g_, module_, views_, plan_, rows, wanted, outputs}.fits()) wanted /= 2;
    return wanted;
  }

  /// The engine for a tile, after copying any input whose buffer ends too soon for it.
  RowEngine engine_for(const Vec<Output>& outputs, int rows) {
    const Size all = g_[outputs[0].node].rows;
    for (bool again = true; std::exchange(again, false);) {
      const RowEngine engine{g_, module_, views_, plan_, all, rows, outputs};
      for (const RowProgram::Input& input : engine.program.inputs) {
        const Node node = g_[input.node];
        if (again || plan_.reach(input.view, node.rows, input.bytes) || input.bytes <= input.view.room) continue;
        const View given = views_[input.node];
        const std::int64_t bytes = base::round_up(node.columns * bytes_of(given.type), hw::word_bytes);
        copier_.copy_rows(given, remember(input.node, plan_.scratch(given.type, pitch_for(bytes))), node.rows, bytes);
        again = true;
      }
    }
    return {g_, module_, views_, plan_, all, rows, outputs};
  }

  /// Gives the view of the last output, or none if they do not fit.
  View emit_rows(const Vec<Output>& outputs, const View& destination) {
    constexpr std::int64_t most_pieces = 8;  // each takes transfers of its own in the last block
    const std::int64_t bytes = row_bytes(outputs[0].node),
                       exact = base::smaller<std::int64_t>(bytes & -bytes, plan_.fabric.piece);
    int wanted = RowEngine::most_rows(plan_.fabric, g_[outputs[0].node].rows);
    if (destination.exists() && exact >= line && bytes / exact <= most_pieces)
      wanted = base::larger(wanted, static_cast<int>(plan_.fabric.piece / exact));
    const int rows = tile_rows(outputs, wanted);
    if (rows == 0) return {};

    RowEngine engine = engine_for(outputs, rows);
    if (!engine.fits()) return {};
    std::int64_t written = 0;
    for (const Output& output : outputs) written += engine.written(output);
    const View all =
        destination.exists() && written == bytes ? destination : plan_.scratch(outputs[0].type, pitch_for(written));
    engine.emit(all);
    View each = all;
    for (int i = 0; i + 1 < outputs.size(); ++i) {
      each = remember(outputs[i].node, each).from(0, engine.written(outputs[i]));
      each.type = outputs[i + 1].type;
    }
    return each;
  }

  /// A node without reductions, a range of columns at a time.
  View in_chunks(int id, const View& destination) {
    const Node node = g_[id];
    const int size = bytes_of(node.type), most = RowEngine::most_rows(plan_.fabric, node.rows);
    for (std::int64_t chunk = 2048; chunk * size >= line; chunk /= 2) {
      // A chunk is whole pieces, so that its padding lands on no other.
      const int least = static_cast<int>(base::divide_up<std::int64_t>(plan_.fabric.piece, chunk * size));
      const auto part = [&](std::int64_t first) {
        return Vec<Output>{{id, node.type, first, base::smaller(chunk, node.columns - first)}};
      };
      int rows = base::larger(least, most);
      for (std::int64_t first = 0; first < node.columns && rows >= least; first += chunk)
        rows = tile_rows(part(first), rows);
      if (rows < least) continue;
      const std::int64_t width = plan_.fabric.piece / rows;
      const bool is_exact = destination.exists() && plan_.is_scratch(destination) && node.columns * size % width == 0;
      const View all =
          is_exact ? destination : plan_.scratch(node.type, pitch_for(base::round_up(node.columns, chunk) * size));
      for (std::int64_t first = 0; first < node.columns; first += chunk)
        engine_for(part(first), rows).emit(all.from(0, first * size));
      return all;
    }
    return halved(id);
  }

  /// Too much is alive at once, so the node's operands go through DRAM.
  View halved(int id) {
    for (const int operand : {g_[id].a, g_[id].b, g_[id].c}) {
      if (operand < 0 || is_leaf(operand) || g_[operand].a < 0) continue;
      remember(operand, rows_task(operand, {}));
      return rows_task(id, {});
    }
    plan_.failure("'", ir::traits(g_[id].code).name, "' on an array of ", g_[id], " does not fit a core");
    return plan_.scratch(g_[id].type, line);
  }

  /// A reduction whose row does not fit: first of each run of columns, as a row of its own, and then of those results.
  int in_two_steps(const Node& node) {
    constexpr std::int64_t run = 1024;
    const std::int64_t columns = g_[node.a].columns, runs = columns / run;
    if (!is_leaf(g_.narrowest(node.a))) {
      view_of(node.a);
      return g_.nodes.push(node);
    }
    const int rows = g_.reshape(g_.slice_columns(node.a, 0, runs * run), node.rows * runs, run);
    const int most = g_.reduce(node.code, g_.reshape(g_.reduce(node.code, rows), node.rows, runs));
    if (columns == runs * run) return most;
    const int rest = g_.reduce(node.code, g_.slice_columns(node.a, runs * run, columns - runs * run));
    return g_.reduce(node.code, g_.join(join_columns, most, rest));
  }

  Graph& g_;
  const Module& module_;
  int arguments_;
  Plan& plan_;
  CopyEngine copier_;
  Fusion fusion_;
  Vec<View> views_;  ///< by node
};

}  // namespace libsteel::arrays

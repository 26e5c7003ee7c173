#pragma once

#include <steel/expr/registry.hpp>
#include "expr/compiler/plan.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The instructions that compute a tile of some nodes from those that have views. A tile has `rows` rows, and a range
/// of each node's columns, so that slices and joins cost little.
class RowProgram {
 public:
  /// Bytes of each row of a view that the program reads. Ranges of one buffer that lie close share one.
  struct Input {
    int node = 0;
    View view = {};
    std::int64_t bytes = 0;
    bool is_single = false;  ///< one row serves the whole tile
    int to = 0;              ///< in the workspace
    int reg = -1;
  };
  struct Output {
    int node = 0;
    Scalar type = Scalar::none;
    std::int64_t first = 0, columns = 0;
    std::int64_t pitch = 0;     ///< 0: any
    std::int64_t past_row = 0;  ///< the bytes behind its last row that the core may give too
    int from = 0;               ///< in the workspace
    int reg = -1;
    int end = 0;  ///< of the instructions that lead to it
  };

  Vec<Input> inputs;
  Vec<Output> outputs;
  bool counts_rows = false;  ///< it needs the number of the tile's first row in `first_row`
  static constexpr int first_row = first_spare;

  /// `given` is a node whose tile the core has computed already, or -1.
  RowProgram(const Graph& graph, const Module& module, const Vec<View>& views, Plan& plan, int rows, int given,
             const Vec<Output>& wanted)
      : outputs(wanted), g_(graph), module_(module), views_(views), plan_(plan), rows_(rows), given_(given) {
    // The first pass finds the inputs.
    for (int pass = 0; pass < 2; ++pass) {
      code_.clear();
      known_.clear();
      sizes_.clear();
      for (Input& input : inputs) input.reg = reserve((input.is_single ? 1 : rows_) * input.bytes);
      for (Output& output : outputs) write_output(output);
    }
  }

  /// Gives the inputs their places. They keep them for good if they `last` from tile to tile.
  void place_inputs(Workspace& workspace, auto&& lasts) {
    places_.resize(sizes_.size(), -1);
    last_use_.resize(sizes_.size());
    for (int at = 0; at < code_.size(); ++at)
      for (const int reg : code_[at].regs) last_use_[reg] = at + 1;
    for (Input& input : inputs) {
      input.to = places_[input.reg] = workspace.allocate(sizes_[input.reg]);
      if (lasts(input)) last_use_[input.reg] = INT32_MAX;
    }
  }

  /// After `place_inputs`: adds the instructions that lead to an output, which then has its place. That is free again
  /// for the next output's.
  void append_to(Step& step, Workspace& workspace, int index, int given_at = 0) {
    if (given_reg_ >= 0) places_[given_reg_] = given_at;
    Output& output = outputs[index];
    for (int at = index == 0 ? 0 : outputs[index - 1].end; at < output.end; ++at) {
      Pending& pending = code_[at];
      for (int i = 0; i < pending.regs.size(); ++i) {
        int& place = places_[pending.regs[i]];
        if (place < 0) place = workspace.allocate(sizes_[pending.regs[i]]);
        pending.instruction.words[pending.slots[i]] += place;
      }
      for (const int reg : pending.regs)
        if (last_use_[reg] == at + 1 && !is_given_later(reg, index)) workspace.release(places_[reg]);
      step.code.push(pending.instruction);
    }
    output.from = places_[output.reg];
    if (last_use_[output.reg] <= output.end && !is_given_later(output.reg, index + 1)) workspace.release(output.from);
  }

 private:
  using enum Opcode;

  /// Words in the workspace, in rows of whole vectors. A `spread` one has the same word in all lanes of a row's one
  /// vector.
  struct Value {
    int reg = 0;
    int rows = 1;
    std::int64_t vectors = 1;
    bool spread = false;

    [[nodiscard]] std::int64_t pitch() const { return rows == 1 ? 0 : vectors * vector_bytes; }
  };
  struct Known {
    int node = 0;
    std::int64_t first = 0, count = 0;
    Value value = {};
  };
  /// An operand that is an offset into a register.
  struct At {
    int reg = 0;
    std::int64_t offset = 0;
  };
  struct Pending {
    Instruction instruction;
    Vec<int> slots = {}, regs = {};

    Pending& operator<<(At at) {
      slots.push(instruction.words.size());
      regs.push(at.reg);
      return *this << at.offset;
    }
    Pending& operator<<(const Value& value) { return *this << At{value.reg}; }
    Pending& operator<<(Wide wide) { return instruction << wide, *this; }
    Pending& operator<<(std::int64_t word) { return instruction << word, *this; }
  };

  static std::int64_t vectors_for(std::int64_t columns) { return (columns + lanes - 1) / lanes; }
  static const char* name_of(Scalar type) { return ir::traits(type).cpp; }

  void run(const auto& primitive, const auto&... operands) {
    Pending pending{{base::text(primitive), {}}};
    (void)(pending << ... << operands);
    code_.push(static_cast<Pending&&>(pending));
  }

  [[nodiscard]] bool is_given_later(int reg, int first) const {
    for (int index = first; index < outputs.size(); ++index)
      if (outputs[index].reg == reg) return true;
    return false;
  }

  int reserve(std::int64_t bytes) { return sizes_.push(bytes); }
  Value fresh(int rows, std::int64_t vectors, bool spread = false) {
    return {reserve(rows * vectors * vector_bytes), rows, vectors, spread};
  }
  [[nodiscard]] int rows_of(const Node& node) const { return node.rows == 1 ? 1 : rows_; }

  /// Some columns of a node.
  Value value(int id, std::int64_t first, std::int64_t count) {
    const Node node = g_[id];
    if (node.columns == 1 && given_ < 0) first = 0, count = 1;
    for (const Known& known : known_)
      if (known.node == id && known.first == first && known.count == count) return known.value;
    Value result = id == given_          ? Value{given_reg_ = reserve(0), rows_, vectors_for(count)}
                   : views_[id].exists() ? read_input(id, first, count)
                                         : compute(node, first, count);
    if (node.columns == 1 && !result.spread && given_ < 0) {
      const Value from = std::exchange(result, fresh(result.rows, 1, true));
      run("spread", result, from, from.rows, from.pitch());
    }
    known_.push({id, first, count, result});
    return result;
  }

  Value compute(const Node& node, std::int64_t first, std::int64_t count) {
    switch (node.code) {
      case constant:
      case row_index:
      case column_index:
      case literal:
        return numbers(node, first, count);
      case slice_columns:
        return value(node.a, node.imm + first, count);
      case join_columns: {
        const Value all = fresh(rows_of(node), vectors_for(count));
        gather(node, first, count, all, 0);
        return all;
      }
      case repeat_columns:
      case swap_pairs:
        return by_heads(node, first, count);
      case row_sum:
      case row_max:
        return total(node);
      case cast:
        return converted(node, value(node.a, first, count));
      default:
        return elementwise(node, first, count);
    }
  }

  Value numbers(const Node& node, std::int64_t first, std::int64_t count) {
    if (node.code == constant || node.code == row_index) {
      const Value result = fresh(node.code == row_index ? rows_of(node) : 1, 1, true);
      const bool counts = node.code == row_index && node.rows != 1;
      counts_rows = counts_rows || counts;
      if (node.code == constant && node.number.is_constant())
        run("fill", result, 2, Wide{node.bits()});
      else
        run("number_rows", result, counts ? first_row : plan_.counter(node.number), Wide{node.bits()}, result.rows);
      return result;
    }
    const Value result = fresh(1, vectors_for(count));
    if (node.code == column_index) run("number_columns", result, Wide{first}, 2 * result.vectors);
    constexpr std::int64_t at_once = 64;  // an instruction's length must fit a byte
    for (std::int64_t done = 0; node.code == literal && done < count; done += at_once) {
      const std::int64_t words = base::smaller(at_once, count - done);
      run("literal", At{result.reg, 4 * done}, words);
      for (int i = 0; i < words; ++i)
        code_.back() << Wide{g_.literals[node.options()][static_cast<int>(first + done) + i]};
    }
    return result;
  }

  /// The input that has these bytes, and where they start in its rows.
  At input_with(int id, View view, std::int64_t bytes) {
    constexpr std::int64_t near = 4 * line;
    const bool is_single = g_[id].rows == 1;
    for (int index = 0; index < inputs.size(); ++index) {
      Input& input = inputs[index];
      const Size apart = view.offset - input.view.offset;
      const std::int64_t start = apart.constant();
      if (input.view.buffer != view.buffer || input.view.pitch != view.pitch || input.is_single != is_single ||
                  given_ >= 0
              ? input.node != id || apart != 0
              : !apart.is_constant() || start % line != 0 || start > input.bytes + near || start + bytes < -near)
        continue;
      input.bytes = base::larger(input.bytes, start + bytes) - base::smaller<std::int64_t>(start, 0);
      if (start < 0) input.view = view;
      return {index, base::larger<std::int64_t>(start, 0)};
    }
    return {inputs.push({id, view, bytes, is_single, 0, reserve(0)})};
  }

  Value read_input(int id, std::int64_t first, std::int64_t count) {
    const View view = views_[id];
    const int size = bytes_of(view.type), rows = rows_of(g_[id]);
    const std::int64_t skew = first * size % hw::word_bytes / size, vectors = vectors_for(skew + count);
    const std::int64_t bytes = base::round_up(size == 4 ? 4 * count : vectors * lanes * size, line);
    const At found = input_with(id, view.from(0, (first - skew) * size), bytes);
    const Input input = inputs[found.reg];
    if (size == 4 && count % lanes == 0 && input.bytes == bytes) return {input.reg, rows, vectors};

    const Value loaded = fresh(rows, vectors);
    const At from{input.reg, found.offset};
    if (size == 4) run("move", loaded, from, rows, bytes / line, loaded.pitch(), input.bytes, line);
    if (size < 4)
      run(base::text("convert<", name_of(held(view.type)), ", ", name_of(view.type), ">"), loaded, from, rows, vectors,
          loaded.pitch(), input.bytes);
    const Value result = skew > 0 ? shifted(loaded, skew, count) : loaded;
    // What lies past the row's end could send every product down its slow path.
    if (held(view.type) == Scalar::f32 && count > 1) fill_tail(result, count, Wide{1.0F});
    return result;
  }

  void fill_tail(const Value& of, std::int64_t count, Wide word) {
    if (count % lanes != 0)
      run("fill_tails", At{of.reg, count / lanes * vector_bytes}, of.rows, 2, of.pitch(), count % lanes * 4, word);
  }

  /// Copies `count` words of each row.
  void copy(const Value& to, std::int64_t at, const Value& from, std::int64_t first, std::int64_t count) {
    if (at % 16 == 0 && first % 16 == 0) {
      run("move", At{to.reg, 4 * at}, At{from.reg, 4 * first}, to.rows, (count + 15) / 16, to.pitch(), from.pitch(),
          from.spread ? 0 : line);
    } else {
      run("move_words", At{to.reg, 4 * at}, At{from.reg, 4 * first}, 1, 0, 0, to.rows, to.pitch(), from.pitch(), count,
          4, from.spread ? 0 : 4);
    }
  }

  Value shifted(const Value& from, std::int64_t first, std::int64_t count) {
    const Value result = fresh(from.rows, vectors_for(count));
    copy(result, 0, from, first, count);
    return result;
  }

  /// With every row and every vector written out.
  Value in_full(const Value& from, int rows, std::int64_t vectors) {
    if (from.rows == rows && from.vectors == vectors) return from;
    const Value result = fresh(rows, vectors);
    copy(result, 0, from, 0, vectors * lanes);
    return result;
  }

  /// Puts columns of a join's two sides into `all`, from left to right.
  void gather(const Node& join, std::int64_t first, std::int64_t count, const Value& all, std::int64_t at) {
    for (const int side : {join.a, join.b}) {
      const Node part = g_[side];
      const std::int64_t own = base::smaller(count, part.columns - first);
      if (own > 0 && part.code == join_columns && !views_[side].exists())
        gather(part, first, own, all, at);
      else if (own > 0)
        copy(all, at, value(side, first, own), 0, own);
      first = own > 0 ? 0 : first - part.columns;
      if (own > 0) count -= own, at += own;
    }
  }

  /// It works on whole heads, and cuts the range out of those.
  Value by_heads(const Node& node, std::int64_t first, std::int64_t count) {
    const bool repeats = node.code == repeat_columns;
    const std::int64_t head = repeats ? g_[node.a].columns : module_.rotations[node.options()].head, bytes = 4 * head;
    const std::int64_t start = first / head * head, heads = base::divide_up(first + count - start, head);
    Value from = repeats ? value(node.a, 0, head) : value(node.a, start, heads * head);
    from = in_full(from, from.rows, vectors_for(repeats ? head : heads * head));
    const Value all = fresh(from.rows, vectors_for(heads * head));
    // Moves `words` words of each head, which lie `step` apart.
    const auto move = [&](std::int64_t to, std::int64_t source, std::int64_t words, int step) {
      const At target{all.reg, 4 * to}, origin{from.reg, 4 * source};
      const bool in_lines = step == 1 && (head | to | source | words) % 16 == 0;
      if (in_lines && (all.rows == 1 || !repeats) && heads * head % lanes == 0) {
        run("move", target, origin, all.rows * heads, words / 16, bytes, repeats ? 0 : bytes, line);
      } else if (in_lines && all.rows <= 4) {
        for (int row = 0; row < all.rows; ++row)
          run("move", At{all.reg, target.offset + row * all.pitch()}, At{from.reg, origin.offset + row * from.pitch()},
              heads, words / 16, bytes, repeats ? 0 : bytes, line);
      } else {
        run("move_words", target, origin, all.rows, all.pitch(), from.pitch(), heads, bytes, repeats ? 0 : bytes, words,
            4 * step, 4 * step);
      }
    };
    const int pairs = repeats ? 0 : module_.rotations[node.options()].frequencies.size();
    if (pairs > 0) {
      const bool adjacent = module_.rotations[node.options()].pairing == api::expr::Pairing::adjacent;
      move(0, adjacent ? 1 : pairs, pairs, adjacent ? 2 : 1);
      move(adjacent ? 1 : pairs, 0, pairs, adjacent ? 2 : 1);
    }
    if (2 * pairs < head) move(2 * pairs, 2 * pairs, head - 2 * pairs, 1);
    const Value result = first == start && vectors_for(count) == all.vectors ? all : shifted(all, first - start, count);
    fill_tail(result, count, Wide{1.0F});
    return result;
  }

  Value total(const Node& node) {
    const std::int64_t columns = g_[node.a].columns;
    const Value operand = value(node.a, 0, columns);
    const Value terms = operand.spread ? shifted(operand, 0, columns) : operand, result = fresh(terms.rows, 1, true);
    const bool sums = node.code == row_sum, real = node.type == Scalar::f32;
    // Minus zero and the lowest integer have the same bits.
    fill_tail(terms, columns, Wide{sums == real ? 0x80000000 : real ? 0xFF800000 : 0});
    run(base::text("reduce<fused::", sums ? "Sum<" : "Max<", name_of(node.type), ", engine::lanes>, ",
                   name_of(node.type), ">"),
        result, terms, terms.rows, terms.vectors);
    if (real && !sums) fill_tail(terms, columns, Wide{1.0F});
    return result;
  }

  Value converted(const Node& node, const Value& from) {
    const Scalar source = held(g_[node.a].type);
    if (source == held(node.type) && node.type != Scalar::bf16) return from;
    const Value result = fresh(from.rows, from.vectors, from.spread);
    const std::int64_t vectors = from.rows * from.vectors;
    if (node.type == Scalar::bf16) {
      const At narrow{reserve(vectors * line)};
      run("convert<bfloat16, float>", narrow, from, 1, vectors, 0, 0);
      run("convert<float, bfloat16>", result, narrow, 1, vectors, 0, 0);
    } else {
      run(source == Scalar::i32 ? "unary<fused::to_float, float, int32_t>" : "unary<fused::to_int, int32_t, float>",
          result, from, vectors);
    }
    return result;
  }

  Value elementwise(const Node& node, std::int64_t first, std::int64_t count) {
    Vec<Value> operands;
    Value result{0, 1, 1, true};
    for (const int operand : {node.a, node.b, node.c}) {
      if (operand < 0) continue;
      const Value each = operands[operands.push(value(operand, first, count))];
      result = {0, base::larger(result.rows, each.rows), base::larger(result.vectors, each.vectors),
                result.spread && each.spread};
    }
    const std::int64_t vectors = result.rows * result.vectors;
    Vec<std::int64_t> steps;
    for (Value& each : operands) {
      const bool stays = each.rows == 1 && each.vectors == 1 && (each.spread || result.vectors == 1);
      if (!stays) each = in_full(each, result.rows, result.vectors);
      steps.push(stays ? 0 : vector_bytes);
    }
    result = fresh(result.rows, result.vectors, result.spread);
    run(primitive_for(node), result);
    for (const Value& each : operands) code_.back() << each;
    code_.back() << vectors;
    for (const std::int64_t step : steps)
      if (steps.size() > 1) code_.back() << step;
    return result;
  }

  [[nodiscard]] Text primitive_for(const Node& node) const {
    const Scalar source = g_[node.a].type;
    if (node.code == select) return base::text("choose");
    if (source == Scalar::f32 && (node.code == multiply || node.code == divide))
      return base::text("multiply<", node.code == divide ? "true>" : "false>");
    const char* const name =
        node.code == formula ? api::expr::detail::formula_names[node.formula()] : ir::traits(node.code).name;
    return base::text(node.b < 0 ? "unary" : "binary",
                      "<fused::", node.code == bit_and || node.code == bit_or ? "bit_" : "", name, ", ",
                      name_of(node.type), ", ", name_of(source), ">");
  }

  /// The operand of `cast<int8>(round(x))`, which one primitive does; else -1.
  [[nodiscard]] int requantized(int id) const {
    const auto is = [&](Opcode code, std::int64_t bound = 0) {
      const Node node = g_[id];
      if (node.code != code || views_[id].exists() || id == given_ ||
          (bound != 0 && (!g_[node.b].is_number || g_[node.b].number != bound)))
        return false;
      id = node.a;
      return true;
    };
    return is(cast) && is(minimum, INT8_MAX) && is(maximum, INT8_MIN) && is(cast) && is(round) ? id : -1;
  }

  void write_output(Output& output) {
    const Node node = g_[output.node];
    const bool rounds = node.code == cast && (node.type == Scalar::bf16 || node.type == f16) &&
                        output.type == node.type && !views_[output.node].exists();
    const int real = output.type == Scalar::i8 ? requantized(output.node) : -1;
    const Value from = in_full(value(real >= 0 ? real
                                     : rounds  ? node.a
                                               : output.node,
                                     output.first, output.columns),
                               rows_, vectors_for(output.columns));
    const std::int64_t least = from.vectors * lanes * bytes_of(output.type);
    if (output.pitch == 0) output.pitch = base::round_up(least, line);
    output.reg = bytes_of(output.type) == 4 ? from.reg : reserve(rows_ * output.pitch);
    if (bytes_of(output.type) < 4) {
      const bool is_dense = output.pitch == least;
      run(base::text("convert<", name_of(output.type), ", ", name_of(real >= 0 ? Scalar::f32 : held(output.type)), ">"),
          At{output.reg}, from, is_dense ? 1 : rows_, is_dense ? rows_ * from.vectors : from.vectors, output.pitch,
          from.pitch());
    }
    sizes_[output.reg] = base::larger(sizes_[output.reg], rows_ * output.pitch + output.past_row);
    output.end = code_.size();
  }

  Vec<Pending> code_;
  Vec<Known> known_;
  Vec<std::int64_t> sizes_;     ///< by register
  Vec<int> places_, last_use_;  ///< the latter counts instructions from 1
  int given_reg_ = -1;

  const Graph& g_;
  const Module& module_;
  const Vec<View>& views_;
  Plan& plan_;
  int rows_;
  int given_;
};

}  // namespace libsteel::arrays

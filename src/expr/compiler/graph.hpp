#pragma once

#include <steel/expr/infer.hpp>

#include <bit>
#include <cstdint>

/// The compiler of array functions. docs/models.md says how its parts go together.
namespace libsteel::arrays {

using api::expr::at_most, api::expr::ceil_div, api::expr::least, api::expr::most;
using api::expr::Extents, api::expr::Format, api::expr::Module, api::expr::Size;
using base::Text, base::Vec;
using ir::Opcode, ir::Scalar;

/// An IEEE half, which only a cache holds. It is rounded to on its way there, and widened on its way out.
inline constexpr Scalar f16 = Scalar::u16;

constexpr int bytes_of(Scalar type) { return ir::traits(type).bytes; }
/// The type in which a core computes with values of a stored one.
constexpr Scalar held(Scalar type) { return ir::traits(type).is_float || type == f16 ? Scalar::f32 : Scalar::i32; }

/// How a device's copy of `Weights` is arranged.
struct Constant {
  enum class Form : std::uint8_t {
    packed,   ///< as <steel/kernels/packing.hpp> has it
    plain,    ///< row-major numbers
    filters,  ///< packed, with a column for each tap and each of `channels`, and zeros outside a filter's own group
    taps,     ///< one plain row, with each filter's number for the first tap, and so on, in runs of `channels`
  };

  int weights = 0;  ///< its slot in the module
  Form form = Form::packed;
  api::expr::detail::Outline outline = {};  ///< of the copy
  int taps = 0, groups = 0, channels = 0;

  [[nodiscard]] bool is_plain() const { return form == Form::plain || form == Form::taps; }
  /// Of a plain one.
  [[nodiscard]] Scalar type() const { return outline.format == Format::f32 ? Scalar::f32 : Scalar::bf16; }
  [[nodiscard]] std::int64_t pitch() const { return (outline.columns * bytes_of(type()) + 127) / 128 * 128; }

  [[nodiscard]] std::int64_t bytes(std::int64_t rows) const {
    return is_plain() ? rows * pitch()
                      : steel_kernels::packed_bytes(steel_kernels::packing_of(outline.format), rows, outline.columns);
  }
  [[nodiscard]] std::int64_t bytes() const { return bytes(outline.rows); }
  /// The bytes behind it that tiles may read, and ignore.
  [[nodiscard]] std::int64_t slack() const { return is_plain() && outline.rows == 1 ? 4096 : bytes(512); }

  friend constexpr bool operator==(const Constant& a, const Constant& b) {
    return a.weights == b.weights && a.form == b.form && a.taps == b.taps && a.groups == b.groups &&
           a.channels == b.channels;
  }
};

struct Node : ir::Op, Extents {};

/// An array function in the operations that the engines have, each once. A node's type is the one that holds all its
/// values: `bf16` and `i8` are widened by a `cast` before any arithmetic. A `constant` may have any extents. The `slot`
/// of `weights` and of `linear` indexes `constants`.
class Graph {
 public:
  Vec<Node> nodes;
  Vec<int> roots;  ///< the results and the writes to caches, in order
  Vec<Constant> constants;
  Vec<Vec<std::int32_t>> literals;

  Node operator[](int id) const { return nodes[id]; }

  int add(ir::Op op, const Extents& extents) {
    if (op.type == Scalar::boolean) op.type = Scalar::i32;
    const int first = op.a > op.b ? op.a : op.b;
    for (int id = nodes.size() - 1; id > first && ir::is(op.code, ir::pure); --id) {
      const Node& known = nodes[id];
      if (ir::same_operation(known, op) && known.rows == extents.rows && known.columns == extents.columns &&
          known.number == extents.number)
        return id;
    }
    return nodes.push({op, extents});
  }

  int whole(Size number) { return add({.type = Scalar::i32, .imm = number.constant()}, {1, 1, true, number}); }
  int real(float number) { return add({.type = Scalar::f32, .imm = std::bit_cast<std::uint32_t>(number)}, {}); }
  int zeros(Scalar type, Size rows, std::int64_t columns) { return add({.type = type}, {rows, columns}); }

  /// An operation on single elements, whose operands are broadcast.
  int each(Opcode code, int a, int b = -1, int c = -1) {
    ir::Op op{code, ir::is(code, ir::comparison) ? Scalar::i32 : nodes[code == Opcode::select ? b : a].type, a, b, c};
    if (code == Opcode::sine) op.type = Scalar::f32;
    Extents all;
    for (const int operand : {a, b, c}) {
      if (operand >= 0 && nodes[operand].rows != 1) all.rows = nodes[operand].rows;
      if (operand >= 0 && nodes[operand].columns != 1) all.columns = nodes[operand].columns;
    }
    return add(op, all);
  }

  int reduce(Opcode code, int a) {
    return nodes[a].columns == 1 ? a : add({code, nodes[a].type, a}, {nodes[a].rows, 1});
  }

  /// The node with the same values in the narrowest type that is known to hold them, and that the engines compute with.
  [[nodiscard]] int narrowest(int id) const { return nodes[stored(id)].type == f16 ? id : stored(id); }
  /// The same, or in `f16`.
  [[nodiscard]] int stored(int id) const {
    const Node& node = nodes[id];
    return node.code == Opcode::cast && nodes[node.a].type != node.type && held(nodes[node.a].type) == node.type
               ? node.a
               : id;
  }

  int cast(int a, Scalar to) {
    if (nodes[narrowest(a)].type == to) return narrowest(a);
    if (nodes[a].type == to) return a;
    if (nodes[a].type != held(nodes[a].type) && to != held(nodes[a].type)) return cast(wide(a), to);
    return add({Opcode::cast, to, a}, {nodes[a].rows, nodes[a].columns});
  }
  int wide(int a) { return cast(a, held(nodes[a].type)); }

  /// An operation that only moves the elements of `op.a`, and so can keep them narrow.
  int arrange(ir::Op op, const Extents& extents) {
    const Scalar type = nodes[op.a].type;
    op.a = narrowest(op.a);
    op.type = nodes[op.a].type;
    return cast(add(op, extents), type);
  }

  int slice_rows(int a, Size first, Size count) {
    if (first == 0 && count == nodes[a].rows) return a;
    if (stored(a) != narrowest(a)) return wide(slice_rows(stored(a), first, count));
    return arrange({.code = Opcode::slice_rows, .a = a, .b = whole(first)}, {count, nodes[a].columns});
  }
  int slice_columns(int a, std::int64_t first, std::int64_t count) {
    if (count == nodes[a].columns) return a;
    return arrange({.code = Opcode::slice_columns, .a = a, .imm = first}, {nodes[a].rows, count});
  }
  int reshape(int a, Size rows, std::int64_t columns) {
    return columns == nodes[a].columns ? a : arrange({.code = Opcode::reshape, .a = a}, {rows, columns});
  }
  int transpose(int a) {
    const Node x = nodes[a];
    if (x.rows == 1 || x.columns == 1) return reshape(a, x.columns, x.rows.constant());
    return cast(add({Opcode::transpose, held(x.type), wide(a)}, {x.columns, x.rows.constant()}), x.type);
  }
  int reinterpret(int a, Scalar to) {
    const Node x = nodes[a];
    return x.type == to ? a : add({Opcode::reinterpret, to, a}, {x.rows, x.columns * bytes_of(x.type) / bytes_of(to)});
  }

  /// `join_rows` or `join_columns`, of two nodes of one type.
  int join(Opcode code, int a, int b) {
    const Node x = nodes[a], y = nodes[b];
    if (is_empty(a) && (code == Opcode::join_rows ? x.rows == 0 : x.columns == 0)) return b;
    if (is_empty(b) && (code == Opcode::join_rows ? y.rows == 0 : y.columns == 0)) return a;
    if (nodes[narrowest(a)].type == nodes[narrowest(b)].type) a = narrowest(a), b = narrowest(b);
    const Extents both =
        code == Opcode::join_rows ? Extents{x.rows + y.rows, x.columns} : Extents{x.rows, x.columns + y.columns};
    return cast(add({code, nodes[a].type, a, b}, both), x.type);
  }
  /// With zeros to its right.
  int widened_to(int a, std::int64_t columns) {
    const Node x = nodes[narrowest(a)];
    return cast(join(Opcode::join_columns, narrowest(a), zeros(x.type, x.rows, columns - x.columns)), nodes[a].type);
  }

  [[nodiscard]] bool is_empty(int id) const { return nodes[id].rows == 0 || nodes[id].columns == 0; }

  int constant_index(const Constant& constant) {
    constants.push_if_new(constant);
    return constants.find(constant);
  }
};

/// Whether each element of its value depends only on those of its operands at the same place.
constexpr bool is_elementwise(const ir::Op& op) {
  return op.a >= 0 && ir::is(op.code, ir::pure) && !ir::is(op.code, ir::structural) && !ir::is(op.code, ir::spans_row);
}

/// Whether a core computes a row of it from the same row of its operands.
constexpr bool is_row_operation(const ir::Op& op) {
  using enum Opcode;
  for (const Opcode code : {constant, literal, row_sum, row_max, row_index, column_index, slice_columns, join_columns,
                            repeat_columns, swap_pairs})
    if (op.code == code) return true;
  return is_elementwise(op);
}

}  // namespace libsteel::arrays

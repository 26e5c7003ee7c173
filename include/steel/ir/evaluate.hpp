#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>

/// What the integer operations mean. Folding, sequences and the checker's model all use this.
namespace libsteel::api::ir {

constexpr bool is_integer(Scalar type) { return type >= Scalar::boolean && type <= Scalar::u64; }

/// `value`, brought into the range of `type` as a conversion does.
constexpr std::int64_t wrap(Scalar type, std::int64_t value) {
  if (type == Scalar::boolean) return value != 0 ? 1 : 0;
  const int spare = 64 - 8 * traits(type).bytes;
  const std::uint64_t raised = static_cast<std::uint64_t>(value) << spare;
  return traits(type).is_signed ? static_cast<std::int64_t>(raised) >> spare
                                : static_cast<std::int64_t>(raised >> spare);
}

/// Whether `evaluate` knows the operation: it is pure, has operands, and involves no floating point.
constexpr bool evaluable(const Code& code, const Op& op) {
  return is(op.code, pure) && traits(op.code).dialect != array_code && op.a >= 0 && is_integer(op.type) &&
         is_integer(code.ops[op.a].type);
}

/// `operand` is the type of `a`.
constexpr std::int64_t evaluate(Opcode code, Scalar type, Scalar operand, std::int64_t a, std::int64_t b,
                                std::int64_t c) {
  const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
  const bool is_signed = traits(operand).is_signed, below = is_signed ? a < b : x < y;
  const auto bits = [&](auto result) { return wrap(type, static_cast<std::int64_t>(result)); };
  const auto shift = y % static_cast<unsigned>(8 * traits(operand).bytes);
  switch (code) {
    case Opcode::add:
      return bits(x + y);
    case Opcode::subtract:
      return bits(x - y);
    case Opcode::multiply:
      return bits(x * y);
    case Opcode::divide:
      if (b == 0) return 0;
      if (!is_signed) return bits(x / y);
      return b == -1 ? bits(0 - x) : a / b;
    case Opcode::remainder:
      if (b == 0) return a;
      if (!is_signed) return bits(x % y);
      return b == -1 ? 0 : a % b;
    case Opcode::minimum:
      return below ? a : b;
    case Opcode::maximum:
      return below ? b : a;
    case Opcode::bit_and:
      return a & b;
    case Opcode::bit_or:
      return a | b;
    case Opcode::bit_xor:
      return a ^ b;
    case Opcode::shift_left:
      return bits(x << shift);
    case Opcode::shift_right:
      return is_signed ? a >> shift : bits(x >> shift);
    case Opcode::equal:
      return bits(a == b);
    case Opcode::not_equal:
      return bits(a != b);
    case Opcode::less:
      return bits(below);
    case Opcode::less_equal:
      return bits(below || a == b);
    case Opcode::select:
      return a != 0 ? b : c;
    default:
      return bits(a);  // cast
  }
}

/// The value of `op`, one of `ops`, from the `values` of those before it.
constexpr std::int64_t evaluate(const Op* ops, const Op& op, const std::int64_t* values) {
  return evaluate(op.code, op.type, ops[op.a].type, values[op.a], op.b < 0 ? 0 : values[op.b],
                  op.c < 0 ? 0 : values[op.c]);
}

/// How often a loop or a branch runs each time it is reached; -1 if its operand is not a constant.
constexpr std::int64_t fixed_passes(const Code& code, const Op& scope) {
  const Op& operand = code.ops[scope.a];
  if (operand.code != Opcode::constant) return -1;
  return operand.bits() > 0 ? operand.bits() : 0;
}

/// Calls `visit` with a reference to each operand of `op`, those in its list too.
constexpr void for_each_operand(auto& code, auto& op, auto&& visit) {
  if (op.a >= 0) visit(op.a);
  if (op.b >= 0) visit(op.b);
  if (op.c >= 0) visit(op.c);
  for (int i = 0; i < op.list.count; ++i) visit(code.lists[op.list.first + i]);
}

/// Whether two operations do the same, wherever they were written. Lists and the ends of scopes are left out.
[[gnu::always_inline]] constexpr bool same_operation(const Op& x, const Op& y) {
  // No two neighbouring fields follow each other here. GCC would load them as one, and stall on an `Op` just written.
  return x.code == y.code && x.b == y.b && x.type == y.type && x.c == y.c && x.a == y.a && x.slot == y.slot &&
         x.list.count == y.list.count && (x.imm == y.imm || is(x.code, opens_scope));
}

constexpr bool same_code(const Code& x, const Code& y) {
  if (x.ops.size() != y.ops.size() || x.lists != y.lists) return false;
  const Op* other = y.ops.data();
  for (const Op& op : x.ops)
    if (!same_operation(op, *other++)) return false;
  return true;
}

}  // namespace libsteel::api::ir

#include "backend/cores/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace libsteel::backend {
namespace {

using ir::Opcode;
using ir::Scalar;

std::string constant(const ir::Op& op) {
  if (!ir::traits(op.type).is_float) return fmt::format("{}({}LL)", held_as(op.type), op.bits());
  const std::string value = fmt::format("as_float({:#x}u)", static_cast<std::uint32_t>(op.bits()));
  return op.type == Scalar::bf16 ? fmt::format("narrowed({})", value) : value;
}

std::string cast(const ir::Op& op, Scalar from) {
  const std::string value = from == Scalar::bf16 ? fmt::format("widened(v{})", op.a) : fmt::format("v{}", op.a);
  if (op.type == Scalar::bf16) return fmt::format("narrowed(float({}))", value);
  if (ir::traits(from).is_float && op.type != Scalar::f32 && op.type != Scalar::boolean)
    return fmt::format("truncated<{}>({})", held_as(op.type), value);
  return fmt::format("{}({})", held_as(op.type), value);
}

const char* unsigned_like(Scalar type) { return ir::traits(type).bytes == 8 ? "uint64_t" : "uint32_t"; }

}  // namespace

const char* held_as(Scalar type) { return type == Scalar::bf16 ? "uint16_t" : ir::traits(type).cpp; }

Expressions::Expressions(const ir::Code& code) : code_(code) {
  for (const ir::Op& op : code.ops) {
    if (op.type != Scalar::i32) {
      ranges_.push({});
    } else if (op.code == Opcode::loop) {
      ranges_.push({0, std::max<std::int64_t>(ranges_[op.a].high - 1, 0)});
    } else {
      ranges_.push(passes::within_type(op.type, passes::range_of(code, op, ranges_)));
    }
  }
}

/// An index that may wrap keeps a loop from being vectorized, so arithmetic that cannot overflow stays signed.
std::string Expressions::wrapping(const ir::Op& op, const char* symbol) const {
  const passes::Range range = passes::combine(op.code, ranges_[op.a], ranges_[op.b]);
  if (op.type == Scalar::f32 || (op.type == Scalar::i32 && range.low >= INT32_MIN && range.high <= INT32_MAX))
    return fmt::format("v{} {} v{}", op.a, symbol, op.b);
  return fmt::format("{0}({1}(v{2}) {3} {1}(v{4}))", held_as(op.type), unsigned_like(op.type), op.a, symbol, op.b);
}

std::string Expressions::of(int index) const {
  const ir::Op& op = code_.ops[index];
  const bool real = op.type == Scalar::f32;
  const int last_bit = ir::traits(op.type).bytes * 8 - 1;
  const auto infix = [&](const char* symbol) { return fmt::format("v{} {} v{}", op.a, symbol, op.b); };
  const auto call = [&](const char* function) { return fmt::format("{}(v{}, v{})", function, op.a, op.b); };
  switch (op.code) {
    case Opcode::constant:
      return constant(op);
    case Opcode::add:
      return wrapping(op, "+");
    case Opcode::subtract:
      return wrapping(op, "-");
    case Opcode::multiply:
      return wrapping(op, "*");
    case Opcode::divide:
      return real ? infix("/") : call("quotient");
    case Opcode::remainder:
      return call("rest");
    case Opcode::minimum:
      return fmt::format("v{1} < v{0} ? v{1} : v{0}", op.a, op.b);
    case Opcode::maximum:
      return fmt::format("v{0} < v{1} ? v{1} : v{0}", op.a, op.b);
    case Opcode::bit_and:
      return infix("&");
    case Opcode::bit_or:
      return infix("|");
    case Opcode::bit_xor:
      return infix("^");
    case Opcode::shift_left:
      return fmt::format("{}({}(v{}) << (v{} & {}))", held_as(op.type), unsigned_like(op.type), op.a, op.b, last_bit);
    case Opcode::shift_right:
      return fmt::format("v{} >> (v{} & {})", op.a, op.b, last_bit);
    case Opcode::equal:
      return infix("==");
    case Opcode::not_equal:
      return infix("!=");
    case Opcode::less:
      return infix("<");
    case Opcode::less_equal:
      return infix("<=");
    case Opcode::select:
      return fmt::format("v{} ? v{} : v{}", op.a, op.b, op.c);
    default:
      return cast(op, code_.ops[op.a].type);
  }
}

}  // namespace libsteel::backend

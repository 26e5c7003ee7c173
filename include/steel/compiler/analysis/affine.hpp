#pragma once

#include <steel/ir/evaluate.hpp>

#include <cstdint>

namespace libsteel::passes {

/// How a value depends on a loop's index. A `convex` one is a condition that holds for all indices between any two
/// for which it holds.
enum class Dependence : std::uint8_t { none, affine, convex, other };

/// `of(id)` gives that of an operand, or of -1.
constexpr Dependence dependence_of(const ir::Code& code, const ir::Op& op, const auto& of) {
  const Dependence a = of(op.a), b = of(op.b), most = a < b ? b : a;
  if (most == Dependence::none && of(op.c) == Dependence::none) return most;
  if (most == Dependence::convex) {
    const bool keeps =
        op.code == ir::Opcode::cast || (op.code == ir::Opcode::bit_and && op.type == ir::Scalar::boolean);
    return keeps ? most : Dependence::other;
  }
  if (most != Dependence::affine || code.ops[op.a].type != ir::Scalar::i64) return Dependence::other;
  if (op.code == ir::Opcode::add || op.code == ir::Opcode::subtract || (op.code == ir::Opcode::multiply && a != b))
    return most;
  return op.code == ir::Opcode::less || op.code == ir::Opcode::less_equal ? Dependence::convex : Dependence::other;
}

/// Whether each pass of a sequence's loop makes the transfers of the first, moved by a constant step, and nothing
/// else. Its first and last passes then say everything about it.
constexpr bool only_shifts(const ir::Code& code, ir::OpId loop) {
  base::Vec<Dependence> known(code.ops[loop].scope_end() - loop);  // from the loop on
  const auto of = [&](ir::OpId id) { return id < loop ? Dependence::none : known[id - loop]; };
  known[0] = Dependence::affine;
  for (int id = loop + 1; id < code.ops[loop].scope_end(); ++id) {
    const ir::Op& op = code.ops[id];
    if (op.code == ir::Opcode::transfer) {
      for (int i = 0; i < op.list.count; ++i)
        if (of(code.lists[op.list.first + i]) > (i == 0 ? Dependence::affine : Dependence::none)) return false;
    } else if (op.code == ir::Opcode::require) {
      if (of(op.a) != Dependence::none && of(op.a) != Dependence::convex) return false;
    } else if (ir::is(op.code, ir::pure)) {
      known[id - loop] = dependence_of(code, op, of);
    } else if (ir::is(op.code, ir::writes) || ir::is(op.code, ir::synchronizes) || of(op.a) != Dependence::none) {
      return false;
    }
  }
  return true;
}

}  // namespace libsteel::passes

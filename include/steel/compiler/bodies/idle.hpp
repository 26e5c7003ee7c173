#pragma once

#include <steel/compiler/bodies/shape_body.hpp>

#include <cstdint>

namespace steel::passes {

/// Whether nothing of the operation outlasts a pass of the loop that starts at `main`.
constexpr bool is_local(const ir::Op& op, int main) {
  return is_movable(op.code) || op.code == ir::Opcode::end || op.code == ir::Opcode::variable ||
         (op.code == ir::Opcode::write && op.a > main);
}

/// The most that a pass may do.
enum class Effort : std::uint8_t {
  idles,  ///< it is not started, since nothing would tell the host that it has ended
  waits,  ///< it lets objects and locks go by, and takes no time of its own
  works,
};

/// Of a body that starts by taking its parameters. `value_of(word, value)` gives one's value, or returns false.
constexpr Effort effort_of(const ir::Code& code, auto&& value_of) {
  const int main = main_loop(code);
  Vec<std::int64_t> values(code.ops.size());
  Vec<bool> known(code.ops.size());
  const auto operand = [&](int id) { return id < 0 ? 0 : values[id]; };
  int waits = 0;
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    if (op.code == ir::Opcode::constant) {
      known[id] = true;
      values[id] = op.bits();
    } else if (op.code == ir::Opcode::parameter) {
      known[id] = value_of(op.word(), values[id]);
    } else if (ir::evaluable(code, op)) {
      known[id] = known[op.a] && (op.b < 0 || known[op.b]) && (op.c < 0 || known[op.c]);
      values[id] = ir::evaluate(op.code, op.type, code.ops[op.a].type, values[op.a], operand(op.b), operand(op.c));
    } else if (id <= main || is_local(op, main)) {
      continue;
    } else if (ir::is(op.code, ir::opens_scope)) {
      if (known[op.a] && values[op.a] <= 0) id = op.scope_end();
    } else if (ir::is(op.code, ir::synchronizes)) {
      ++waits;
    } else {
      return Effort::works;
    }
  }
  return waits > 1 ? Effort::waits : Effort::idles;  // the first takes the parameters
}

}  // namespace steel::passes

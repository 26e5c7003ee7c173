#pragma once

#include <steel/base/numbers.hpp>
#include <steel/expr/shapes.hpp>

#include <cstdint>

namespace libsteel::api::expr {

constexpr bool casts_to_float(const ir::Op& op) {
  // With `&&`, GCC 12 reads both fields at once, and crashes in constant evaluation.
  if (op.code != ir::Opcode::cast) return false;
  return op.type == ir::Scalar::f32;
}

/// How a kernel goes through one row. A value with one column is computed once. The others are computed in the loop of
/// each operation that needs a whole row, unless an earlier loop has kept them.
class Loops {
 public:
  /// A value has `most_lanes` if the expression is short, and all rows are whole vectors of that length.
  static constexpr int lanes = 16, most_lanes = 32;

  struct Step {
    int value = 0;
    bool reloads = false;
  };
  struct Loop {
    int sink = 0;  ///< the operation that takes the row, as its operand a
    base::Vec<Step> steps;
  };

  base::Vec<Loop> all;
  base::Vec<bool> kept;  ///< on the stack, for each value

  constexpr Loops() = default;
  constexpr Loops(const ir::Code& code, const base::Vec<Shape>& shapes) : kept(code.ops.size()) {
    for (int id = 0; id < code.ops.size(); ++id) {
      const ir::Op& op = code.ops[id];
      cost_.push(cost_of(code, op, shapes[id]));
      last_loop_.push(0);
      if (!takes_row(op)) continue;
      all.push({id, {}});
      visit(code, shapes, op.a);
      kept[id] = op.code == ir::Opcode::matmul;
    }
  }

  static constexpr bool takes_row(const ir::Op& op) {
    return ir::is(op.code, ir::spans_row) || op.code == ir::Opcode::result;
  }

  [[nodiscard]] constexpr std::int64_t stack_bytes(const ir::Code& code, const base::Vec<Shape>& shapes) const {
    std::int64_t bytes = 2048;
    const auto keep = [&](int id) {
      bytes += base::divide_up<std::int64_t>(shapes[id].columns, most_lanes) * most_lanes * 4;
    };
    for (int id = 0; id < code.ops.size(); ++id) {
      if (kept[id]) keep(id);
      if (code.ops[id].code == ir::Opcode::matmul) keep(code.ops[id].a);
    }
    return bytes;
  }

 private:
  static constexpr int worth_keeping = 3;

  /// Of computing it again, in vector operations, up to `worth_keeping`.
  [[nodiscard]] constexpr int cost_of(const ir::Code& code, const ir::Op& op, Shape shape) const {
    if (shape.columns == 1 || op.code == ir::Opcode::argument || takes_row(op)) return 0;
    if (ir::is(op.code, ir::expensive)) return worth_keeping;
    int cost = casts_to_float(op) ? 0 : 1;
    ir::for_each_operand(code, op, [&](int operand) { cost += cost_[operand]; });
    return base::smaller(cost, worth_keeping);
  }

  constexpr void visit(const ir::Code& code, const base::Vec<Shape>& shapes, int id) {
    if (shapes[id].columns == 1 || last_loop_[id] == all.size()) return;
    if (last_loop_[id] > 0 && cost_[id] == worth_keeping) kept[id] = true;
    last_loop_[id] = all.size();
    if (!kept[id]) ir::for_each_operand(code, code.ops[id], [&](int operand) { visit(code, shapes, operand); });
    all.back().steps.push({id, kept[id]});
  }

  base::Vec<int> cost_;
  base::Vec<int> last_loop_;  ///< that used each value, counting from 1
};

}  // namespace libsteel::api::expr

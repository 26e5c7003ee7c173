#include "expr/evaluate/program.hpp"

#include "base/messages.hpp"

#include <steel/compiler/analysis/inline.hpp>
#include <steel/expr/infer.hpp>

namespace libsteel::api::expr::detail {

using ir::Opcode, ir::Scalar;

Program::Program(const Module& module, std::span<const Strided> arguments) {
  base::Failure failure = module.failure;
  if (!failure) code = passes::inlined(module.main, module.functions);
  Vec<Extents> extents;
  for (const Strided& given : arguments)
    extents.push({given.rows, given.columns, given.is_number, given.is_number ? *static_cast<int*>(given.data) : 0});
  const Inference inference{module, code, extents, failure};
  if (failure) fail("{}", failure.message);
  for (const Extents& value : inference.values)
    facts.push_back({value.rows.constant(), value.columns, value.number.constant()});
  look_through();
  count_uses();
}

void Program::look_through() {
  for (ir::Op& op : code.ops) {
    ir::for_each_operand(code, op, [&](int& id) {
      const ir::Op& cast = code.ops[id];
      // Only a cast to `bf16` changes a real, and storing a result rounds it too.
      if (cast.code == Opcode::cast && is_real(id) == is_real(cast.a) &&
          (cast.type != Scalar::bf16 || (op.code == Opcode::result && op.type == Scalar::bf16)))
        id = cast.a;
    });
    if (op.a < 0) continue;
    const ir::Op& first = code.ops[op.a];
    if (first.code == Opcode::masked) {
      op.list = {code.lists.push(first.b), 1};
      op.a = first.a;
    } else if (first.code == Opcode::weights && (op.code == Opcode::slice_rows || op.code == Opcode::pick_rows)) {
      op.slot = first.slot;
      op.a = -1;
    }
  }
}

void Program::count_uses() {
  for (int id = code.ops.size() - 1; id >= 0; --id) {
    const ir::Op& op = code.ops[id];
    facts[id].is_needed = facts[id].uses > 0 || ir::is(op.code, ir::writes);
    if (facts[id].is_needed) ir::for_each_operand(code, op, [&](int operand) { ++facts[operand].uses; });
  }
}

}  // namespace libsteel::api::expr::detail

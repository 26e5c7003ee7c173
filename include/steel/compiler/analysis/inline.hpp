#pragma once

#include <steel/ir/evaluate.hpp>

namespace libsteel::passes {

/// Appends `code` to `into`, and returns the value that it gives. With `arguments` it is a function's body, whose own
/// `argument` and `result` are left out. No function may reach itself.
constexpr int splice(const ir::Code& code, const base::Vec<ir::Code>& functions, const base::Vec<int>* arguments,
                     ir::Code& into) {
  base::Vec<int> renamed;
  for (ir::Op op : code.ops) {
    base::Vec<int> list;
    for (int* operand : {&op.a, &op.b, &op.c})
      if (*operand >= 0) *operand = renamed[*operand];
    for (int i = 0; i < op.list.count; ++i) list.push(renamed[code.lists[op.list.first + i]]);

    if (arguments != nullptr && op.code == ir::Opcode::result) return op.a;
    if (arguments != nullptr && op.code == ir::Opcode::argument) {
      renamed.push((*arguments)[op.slot]);
    } else if (ir::is(op.code, ir::inlines)) {
      renamed.push(splice(functions[op.function()], functions, &list, into));
    } else {
      if (op.code == ir::Opcode::end) into.ops[op.a].set_scope_end(into.ops.size());
      op.list.first = into.lists.size();
      into.lists.append(list.data(), list.size());
      renamed.push(into.ops.push(op));
    }
  }
  return -1;
}

/// `code`, with the body of a function in place of each operation that `inlines`.
constexpr ir::Code inlined(const ir::Code& code, const base::Vec<ir::Code>& functions) {
  ir::Code result;
  splice(code, functions, nullptr, result);
  return result;
}

}  // namespace libsteel::passes

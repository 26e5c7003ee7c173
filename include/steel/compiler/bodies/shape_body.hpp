#pragma once

#include <steel/compiler/analysis/waits.hpp>
#include <steel/ir/graph.hpp>

/// Brings a worker's simplified code into its final form: a prologue, then one `forever` whose passes are as short as
/// they can be, with its parameters read where they cannot race with the host.
namespace libsteel::passes {

constexpr bool is_used(const ir::Code& code, int value) {
  bool used = false;
  for (const ir::Op& op : code.ops)
    if (op.code != ir::Opcode::end)
      ir::for_each_operand(code, op, [&](int operand) { used = used || operand == value; });
  return used;
}

/// `forever { loop(n) { body } }` is `forever { body }`, so a call need not bring a multiple of n objects.
constexpr void flatten_main_loop(ir::Code& code) {
  while (true) {
    int loop = main_loop(code) + 1;
    while (is_movable(code.ops[loop].code) && code.ops[loop].code != ir::Opcode::load &&
           code.ops[loop].code != ir::Opcode::read)
      ++loop;
    const ir::Op& op = code.ops[loop];
    if (op.code != ir::Opcode::loop || op.scope_end() != code.ops.size() - 2) return;
    if (ir::fixed_passes(code, op) < 1 || is_used(code, loop)) return;
    Vec<int> kept;
    for (int id = 0; id < code.ops.size(); ++id)
      if (id != loop && id != op.scope_end()) kept.push(id);
    code = simplified(rearranged(code, kept));
  }
}

/// The last operation before `need` at which each pass is sure to have acquired an input, or -1: that acquire, or the
/// end of the loop around it. A fifo's initial objects do not count, as they are there before any call.
constexpr int last_input(const ir::Graph& graph, const ir::Worker& worker, ir::OpId need) {
  const Vec<ir::Op>& ops = worker.code.ops;
  int last = -1;
  for (int id = main_loop(worker.code) + 1; id < need; ++id) {
    const ir::Op& op = ops[id];
    if (op.code == ir::Opcode::acquire) {
      const int end = worker.slots[op.slot].index;
      if (!graph.ends[end].produces && graph.fifo_of(end).initial.empty()) last = id;
    } else if (op.code == ir::Opcode::end) {
      if (op.a < last) last = id;
    } else if (ir::is(op.code, ir::opens_scope) && ir::fixed_passes(worker.code, op) < 1) {
      id = op.scope_end();
    }
  }
  return last;
}

/// The host writes parameters before it sends data. So they are safe to read once an input has arrived; a worker that
/// needs them sooner waits for a lock that the host sets after them.
constexpr bool order_parameters(const ir::Graph& graph, ir::Worker& worker, Failure& failure) {
  ir::Code& code = worker.code;
  const int count = code.ops.size(), main = main_loop(code);
  Vec<bool> derived(count);  // from parameters, with no effect yet
  int first_need = count;
  for (int id = 0; id < first_need; ++id) {
    derived[id] = code.ops[id].code == ir::Opcode::parameter;
    ir::for_each_operand(code, code.ops[id], [&](int operand) { derived[id] = derived[id] || derived[operand]; });
    if (derived[id] && !is_movable(code.ops[id].code)) first_need = id;
    if (derived[id] && code.ops[id].code == ir::Opcode::load) first_need = id;
  }
  if (first_need == count) return true;
  if (first_need < main) {
    return failure(graph.names(worker.name_id), " uses a parameter before its forever(), when no call has set it yet",
                   graph.names.at(code.ops[first_need].where));
  }

  const int input = last_input(graph, worker, first_need);
  worker.takes_parameters = input < 0;
  const int gate = worker.takes_parameters ? main : input;
  Vec<int> order;
  for (int id = 0; id <= gate; ++id)
    if (!derived[id]) order.push(id);
  if (worker.takes_parameters) {
    const int slot = worker.slots.find({ir::SlotKind::parameters, 0});
    order.push(code.ops.push({.code = ir::Opcode::take, .slot = slot, .imm = 1, .where = code.ops[first_need].where}));
  }
  for (int id = 0; id < count; ++id) {
    if (id > gate || derived[id]) order.push(id);
    const ir::Op& op = code.ops[id];
    if (id <= gate || op.code != ir::Opcode::end || op.a >= gate || op.a == main) continue;
    for (int earlier = 0; earlier < op.a; ++earlier)  // what was read in a loop is read again behind it
      if (derived[earlier]) order.push(earlier);
  }
  code = rearranged(code, order);
  return true;
}

constexpr bool shape_body(const ir::Graph& graph, ir::Worker& worker, Failure& failure) {
  ir::Code& code = worker.code;
  code = simplified(static_cast<ir::Code&&>(code));
  if (code.ops[main_loop(code)].scope_end() != code.ops.size() - 1) {
    return failure(graph.names(worker.name_id), " has code after its forever(), which would never run",
                   graph.names.at(code.ops.back().where));
  }
  if (worker.parameters.empty()) {
    flatten_main_loop(code);
    return true;
  }
  const ir::Code whole = code;
  flatten_main_loop(code);
  const bool flattened = code.ops.size() < whole.ops.size();
  if (!order_parameters(graph, worker, failure)) return false;
  if (!flattened || !worker.takes_parameters) return true;
  code = whole;  // each set starts one pass of the body as it was written
  return order_parameters(graph, worker, failure);
}

}  // namespace libsteel::passes

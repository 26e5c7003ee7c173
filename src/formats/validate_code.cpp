#include "formats/validate.hpp"

#include <steel/ir/evaluate.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace libsteel::formats {
namespace {

using ir::Opcode;

constexpr std::size_t max_nesting = 64;

bool is_number(const ir::Code& code, int id) {
  return code.ops[code.whole_of(id)].code != Opcode::object && code.ops[id].code != Opcode::variable;
}

/// Whether operands name earlier values that are in scope, and of the kind that the operation needs.
bool sound_operands(const ir::Code& code, const ir::Op& op, const std::vector<bool>& in_scope) {
  const auto usable = [&](int id) { return code.ops.has(id) && in_scope[static_cast<std::size_t>(id)]; };
  const int operands[] = {op.a, op.b, op.c};
  for (int i = 0; i < 3; ++i) {
    const bool optional = op.code == Opcode::transfer && i == 0 && op.a != -1;
    if (i >= ir::traits(op.code).operands && !optional) {
      if (operands[i] != -1) return false;
      continue;
    }
    if (!usable(operands[i])) return false;
    const Opcode made_by = code.ops[operands[i]].code;
    if (i == 0 && (op.code == Opcode::load || op.code == Opcode::store || op.code == Opcode::axis_index ||
                   op.code == Opcode::part)) {
      if (made_by != Opcode::object) return false;
    } else if (i == 0 && (op.code == Opcode::read || op.code == Opcode::write)) {
      if (made_by != Opcode::variable) return false;
    } else if (!is_number(code, operands[i])) {
      return false;
    }
  }
  if (op.list.first < 0 || op.list.count < 0 || op.list.count > code.lists.size() - op.list.first) return false;
  return std::all_of(code.lists.begin() + op.list.first, code.lists.begin() + op.list.first + op.list.count, usable);
}

const char* check_code(const ir::Code& code, const std::function<bool(const ir::Op&)>& allowed) {
  std::vector<bool> in_scope(static_cast<std::size_t>(code.ops.size()));
  std::vector<int> open;
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    if (static_cast<std::size_t>(op.code) >= std::size(ir::op_traits) || !ir::may_stand_in(op.code, ir::body_code) ||
        op.type > ir::Scalar::record)
      return "an operation is of no known kind";
    if (op.code == Opcode::end) {
      if (open.empty() || op.a != open.back() || code.ops[op.a].scope_end() != id || op.b != -1 || op.c != -1 ||
          op.list.count != 0)
        return "its scopes do not nest";
      std::fill(in_scope.begin() + op.a, in_scope.begin() + id, false);
      open.pop_back();
      continue;
    }
    const bool makes = ir::is(op.code, ir::has_value);
    const bool typed = op.type != ir::Scalar::none &&
                       (op.type != ir::Scalar::record || op.code == Opcode::object || op.code == Opcode::part);
    if ((makes && !typed) || !sound_operands(code, op, in_scope)) return "an operation has a wrong operand";
    // The DSL records none, and a core's libraries could not compute it.
    if (op.code == Opcode::remainder && ir::traits(op.type).is_float) return "it takes a remainder of real numbers";
    // The accessors of indices narrow the immediate operand.
    const bool fits = op.code == Opcode::constant || std::in_range<int>(op.imm);
    if (!fits || !allowed(op)) return "an operation names something that is not there";
    in_scope[static_cast<std::size_t>(id)] = makes;
    if (ir::is(op.code, ir::opens_scope)) open.push_back(id);
    if (open.size() > max_nesting) return "its loops nest more than 64 deep";
  }
  return open.empty() ? nullptr : "its scopes do not nest";
}

bool sound_call(const ir::Design& design, const ir::Code& code, const ir::Op& op) {
  if (!design.kernels.has(op.kernel())) return false;
  const ir::Vec<ir::KernelArgument>& arguments = design.kernels[op.kernel()].arguments;
  bool same = op.list.count == arguments.size();
  for (int i = 0; same && i < op.list.count; ++i) {
    const int operand = code.lists[op.list.first + i];
    same = code.ops[operand].code != Opcode::variable && is_number(code, operand) == (arguments[i].count == 0);
  }
  return same;
}

bool sound_on_slot(const ir::Design& design, const ir::CoreConfig& core, const ir::Op& op) {
  if (!core.slots.has(op.slot)) return false;
  const ir::Slot& slot = core.slots[op.slot];
  const bool some = op.count() >= 1 && op.count() <= hw::max_lock_value;
  switch (op.code) {
    case Opcode::acquire:
      return slot.acquire >= 0 && some && op.count() <= slot.objects.size();
    case Opcode::release:
      return slot.release >= 0 && some && op.count() <= slot.objects.size();
    case Opcode::take:
      return slot.acquire >= 0 && some;
    case Opcode::give:
      return slot.release >= 0 && some;
    case Opcode::object:
      return op.position() >= 0 && op.position() < slot.objects.size();
    case Opcode::receive:
      return core.stream_in >= 0;
    case Opcode::send:
      return core.stream_out >= 0;
    default:
      return std::ranges::any_of(design.parameters, [&](const ir::ParameterCopy& copy) {
        return &design.cores[copy.core] == &core && copy.slot == op.slot && copy.word == op.word();
      });
  }
}

}  // namespace

const char* find_inconsistency(const ir::Design& design, const ir::CoreConfig& core) {
  const ir::Code& code = design.programs[core.program];
  const char* const fault = check_code(code, [&](const ir::Op& op) {
    if (op.code == Opcode::call) return sound_call(design, code, op);
    if (op.code == Opcode::axis_index) return op.list.count == 0 && ir::is_integer(op.type);
    if (op.code == Opcode::part)
      return op.list.count == 0 && op.element_bytes() > 0 && ir::is_integer(code.ops[op.b].type);
    if (op.list.count != 0 || !ir::may_stand_in(op.code, ir::worker_code)) return false;
    if (op.code == Opcode::forever) return op.scope_end() == code.ops.size() - 1;
    return ir::may_stand_in(op.code, ir::sequence_code) || op.code == Opcode::load || op.code == Opcode::store ||
           sound_on_slot(design, core, op);
  });
  if (fault != nullptr) return fault;
  const bool loops =
      !code.ops.empty() && code.ops.back().code == Opcode::end && code.ops[code.ops.back().a].code == Opcode::forever;
  return loops ? nullptr : "a core's program does not end in a loop";
}

const char* find_inconsistency(const ir::Design& design, const ir::Sequence& sequence) {
  for (const ir::Argument& argument : sequence.arguments) {
    const bool scalar = argument.access == ir::Access::scalar;
    if (argument.access > ir::Access::scratch ||
        (argument.access == ir::Access::scratch && &argument != &sequence.arguments.back()) ||
        !sound(argument.element) || argument.shape.empty() ||
        (scalar && (argument.shape != ir::Vec<std::int64_t>{ir::dynamic_extent} ||
                    argument.element.scalar == ir::Scalar::record)) ||
        std::ranges::any_of(argument.shape, [](std::int64_t extent) {
          return extent != ir::dynamic_extent && (extent < 1 || extent > INT32_MAX);
        }))
      return "an argument is out of range";
  }
  if (sequence.tensors() > hw::max_host_buffers) return "an argument is out of range";
  return check_code(sequence.code, [&](const ir::Op& op) {
    const bool of_argument = sequence.arguments.has(op.slot);
    switch (op.code) {
      case Opcode::extent:
        return of_argument && op.slot < sequence.passed() && sequence.arguments[op.slot].shape.has(op.axis());
      case Opcode::transfer:
        return of_argument && sequence.arguments[op.slot].access != ir::Access::scalar &&
               design.host_ends.has(op.host_end()) && op.list.count % 2 == 1 &&
               (design.host_ends[op.host_end()].fills || sequence.arguments[op.slot].access != ir::Access::in);
      case Opcode::require:
        return sequence.messages.has(op.message());
      case Opcode::set:
        return design.names.entries.has(op.parameter());
      default:
        if (!ir::may_stand_in(op.code, ir::sequence_code)) return false;
        return !ir::is(op.code, ir::pure) || op.a < 0 || ir::evaluable(sequence.code, op);
    }
  });
}

}  // namespace libsteel::formats

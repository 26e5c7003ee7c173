#include "backend/lower.hpp"

#include <steel/compiler/analysis/constant_tables.hpp>
#include <steel/compiler/analysis/waits.hpp>

#include <algorithm>
#include <map>
#include <vector>

namespace libsteel::backend {
namespace {

using ir::Opcode;

/// A load, a store or a kernel call, as it touches the objects of one slot.
struct Access {
  int op;
  bool writes;
};

std::map<int, std::vector<Access>> accesses_by_slot(const ir::Design& design, const ir::Code& code) {
  std::map<int, std::vector<Access>> accesses;
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    if (op.code == Opcode::load || op.code == Opcode::store)
      accesses[code.ops[op.a].slot].push_back({id, op.code == Opcode::store});
    for (int i = 0; op.code == Opcode::call && i < op.list.count; ++i) {
      const ir::KernelArgument& argument = design.kernels[op.kernel()].arguments[i];
      if (argument.count > 0)
        accesses[code.ops[code.whole_of(code.lists[op.list.first + i])].slot].push_back({id, !argument.read_only});
    }
  }
  return accesses;
}

/// By operation: its value, or for a scope whether it runs, may differ from call to call. A loop's index does not.
std::vector<bool> varying_values(const ir::Code& code, const ir::CoreConfig& core, const ir::Vec<bool>& tables) {
  std::vector<bool> varies(code.ops.size());
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    varies[id] = op.code == Opcode::parameter || op.code == Opcode::receive || op.code == Opcode::read ||
                 (op.code == Opcode::load && !passes::is_table(core.slots[code.ops[op.a].slot], tables));
    ir::for_each_operand(code, op, [&](int operand) {
      const bool stored = op.code == Opcode::store && operand == op.c && operand != op.b;
      if (varies[operand] && !stored && code.ops[operand].code != Opcode::loop) varies[id] = true;
    });
  }
  return varies;
}

/// Whether each pass that uses a buffer starts by writing it, in the same way in every call.
bool is_scratch(const ir::Code& code, const std::vector<bool>& varies, const std::vector<Access>& accesses) {
  const Access first = accesses.front();
  if (!first.writes || varies[first.op] || first.op < passes::main_loop(code)) return false;
  for (int id = 0; id < first.op; ++id) {
    const ir::Op& op = code.ops[id];
    if (ir::is(op.code, ir::opens_scope) && varies[id] && op.scope_end() > first.op &&
        op.scope_end() < accesses.back().op)
      return false;
  }
  return true;
}

bool has_initial_values(const ir::Design& design, int region) { return !design.regions[region].initial.empty(); }

bool keeps_state(const ir::Design& design, const ir::CoreConfig& core, const ir::Vec<bool>& tables) {
  const ir::Code& code = design.programs[core.program];
  const int main = passes::main_loop(code);
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    if (id < main ? ir::is(op.code, ir::synchronizes) : op.code == Opcode::write && op.a < main) return true;
  }
  const std::vector<bool> varies = varying_values(code, core, tables);
  for (const auto& [index, accesses] : accesses_by_slot(design, code)) {
    const ir::Slot& slot = core.slots[index];
    if (std::ranges::none_of(accesses, [&](Access access) { return access.writes && access.op > main; })) continue;
    if (std::ranges::any_of(slot.objects, [&](int region) { return has_initial_values(design, region); })) return true;
    if (design.names.entries[slot.name_id].kind == ir::NameKind::buffer && !is_scratch(code, varies, accesses))
      return true;
  }
  return false;
}

}  // namespace

bool carries_state(const ir::Design& design) {
  for (const ir::Channel& channel : design.channels)
    for (const ir::Bd& bd : channel.chain)
      if (channel.direction == hw::Direction::s2mm && has_initial_values(design, bd.region)) return true;
  const auto vouches = [](const ir::Sequence& sequence) { return sequence.has(ir::Metadata::stateless_buffers); };
  if (std::ranges::any_of(design.sequences, vouches)) return false;
  const ir::Vec<bool> tables = passes::constant_tables(design);
  return std::ranges::any_of(
      design.cores, [&](const ir::CoreConfig& core) { return !core.stateless && keeps_state(design, core, tables); });
}

}  // namespace libsteel::backend

#pragma once

#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/design.hpp>

#include <cstdint>

/// Buffers whose contents are known for good.
namespace libsteel::passes {

/// Calls `use(slot)` for each store of a worker's code, and for each object that a kernel may write.
constexpr void for_each_written_slot(const Vec<ir::Kernel>& kernels, const ir::Code& code, auto&& use) {
  for (const ir::Op& op : code.ops) {
    if (op.code == ir::Opcode::store) use(code.ops[op.a].slot);
    for (int i = 0; op.code == ir::Opcode::call && i < op.list.count; ++i) {
      const ir::KernelArgument& argument = kernels[op.kernel()].arguments[i];
      if (argument.count > 0 && !argument.read_only) use(code.ops[code.whole_of(code.lists[op.list.first + i])].slot);
    }
  }
}

/// By region: it is a Buffer with initial values, which no store, kernel or descriptor writes.
constexpr Vec<bool> constant_tables(const ir::Design& design) {
  Vec<bool> constant(design.regions.size());
  for (int index = 0; index < constant.size(); ++index) {
    const ir::Region& region = design.regions[index];
    constant[index] = !region.initial.empty() && design.names.entries[region.name_id].kind == ir::NameKind::buffer;
  }
  for (const ir::Channel& channel : design.channels)
    for (const ir::Bd& bd : channel.chain)
      if (channel.direction == hw::Direction::s2mm) constant[bd.region] = false;
  Vec<Vec<int>> written(design.programs.size());
  for (int program = 0; program < written.size(); ++program)
    for_each_written_slot(design.kernels, design.programs[program],
                          [&](int slot) { written[program].push_if_new(slot); });
  for (const ir::CoreConfig& core : design.cores)
    for (const int slot : written[core.program])
      for (const int region : core.slots[slot].objects) constant[region] = false;
  return constant;
}

/// Whether the slot stands for one of `tables`, which is what `constant_tables` gives.
constexpr bool is_table(const ir::Slot& slot, const Vec<bool>& tables) {
  return slot.objects.size() == 1 && tables[slot.objects[0]];
}

/// Element `index` of a table of integers. False if it has no such element.
constexpr bool look_up(const ir::Region& table, ir::Scalar type, std::int64_t index, std::int64_t& value) {
  const int bytes = ir::traits(type).bytes;
  if (index < 0 || index >= table.initial.size() / bytes) return false;
  const std::uint8_t* const first = table.initial.data() + index * bytes;
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= std::uint64_t{first[i]} << 8 * i;
  value = ir::wrap(type, static_cast<std::int64_t>(bits));
  return true;
}

}  // namespace libsteel::passes

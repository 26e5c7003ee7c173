#include "tools/views/mlir_symbols.hpp"

#include "backend/cores/kernels.hpp"
#include "base/messages.hpp"

#include <algorithm>
#include <map>

namespace libsteel::views::mlir {
namespace {

using ir::Scalar;

int aligned_up(int bytes) { return (bytes + hw::buffer_alignment - 1) / hw::buffer_alignment * hw::buffer_alignment; }

std::string identifier(std::string_view name) {
  std::string plain = name.empty() || (name[0] >= '0' && name[0] <= '9') ? "_" : "";
  for (const char c : name)
    plain += (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ? c : '_';
  return plain;
}

/// The element type in which cores see each region; words, if none does.
std::vector<Scalar> elements_of(const ir::Design& design) {
  std::vector<Scalar> elements(design.regions.size(), Scalar::i32);
  for (const ir::CoreConfig& core : design.cores)
    for (const ir::Op& op : design.programs[core.program].ops)
      if (op.code == ir::Opcode::object)
        for (const int region : core.slots[op.slot].objects) elements[region] = op.type;
  return elements;
}

/// steel gives stack and static data one region, where AMD's tools want two. If a kernel does not declare its needs,
/// a quarter of the spare room goes to static data.
int stack_of(const ir::Design& design, const ir::CoreConfig& core) {
  int statics = 0, least = 1024;
  bool declared = true;
  for (const int index : backend::kernels_called(design.programs[core.program])) {
    const ir::Kernel& kernel = design.kernels[index];
    statics += std::min(kernel.static_bytes, hw::resources(core.tile).memory_bytes);
    least = std::max(least, kernel.stack_bytes);
    declared = declared && kernel.stack_bytes > 0;
  }
  const int spare = std::max(design.regions[core.data].bytes - aligned_up(statics), 0);
  const int stack = declared ? spare : std::max(spare / 4 * 3, std::min(spare, least));
  return std::min(aligned_up(stack), spare);
}

}  // namespace

void Lines::add(int depth, std::string_view content) {
  text_.append(2 * static_cast<std::size_t>(depth), ' ').append(content) += '\n';
}

void extend(std::string& list, std::string_view item) { list.append(list.empty() ? "" : ", ").append(item); }

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text)
    literal += c < ' ' || c > '~' || c == '"' || c == '\\' ? fmt::format("\\{:02X}", c) : std::string(1, c);
  return literal + '"';
}

const char* type_name(Scalar scalar) {
  static constexpr const char* names[] = {"none", "i1",  "i8",  "i8",   "i16", "i16", "i32",
                                          "i32",  "i64", "i64", "bf16", "f32", "i8"};
  static_assert(std::size(names) == std::size(ir::scalar_traits));
  return names[static_cast<int>(scalar)];
}

Memref Memref::of(Scalar element, std::int64_t bytes) {
  if (element == Scalar::record) element = bytes % hw::word_bytes == 0 ? Scalar::i32 : Scalar::i8;
  if (element == Scalar::boolean) element = Scalar::i8;
  const int width = ir::traits(element).bytes;
  return {element, (bytes + width - 1) / width};
}

Symbols::Symbols(const ir::Design& design) {
  const auto name = [&](ir::NameId name_id) { return design.names.entries[name_id].name.view(); };
  const std::vector<Scalar> elements = elements_of(design);
  std::map<std::string, int> numbers;
  for (int index = 0; const ir::Region& region : design.regions) {
    const std::string stem =
        fmt::format("{}_{}_{}", identifier(name(region.name_id)), region.tile.col, region.tile.row);
    buffers.push_back(
        {fmt::format("{}_buf{}", stem, numbers[stem]++), Memref::of(elements[index++], region.bytes), region.address});
  }
  for (const ir::CoreConfig& core : design.cores) buffers[core.table].name = buffers[core.data].name = "";
  // AMD's linker scripts put the stack first, and static data after the last buffer.
  for (const ir::CoreConfig& core : design.cores) {
    stack_bytes.push_back(stack_of(design, core));
    int next = aligned_up(stack_bytes.back());
    for (int index = 0; index < design.regions.size(); ++index) {
      if (design.regions[index].tile != core.tile || buffers[index].name.empty()) continue;
      buffers[index].address = next;
      next += aligned_up(design.regions[index].bytes);
    }
  }

  static constexpr const char* roles[] = {"free", "full", "fresh", "lock"};
  for (const ir::Lock& lock : design.locks) {
    const std::string symbol = fmt::format("{}_{}_{}_{}{}", name(lock.name_id), lock.tile.col, lock.tile.row,
                                           roles[static_cast<int>(lock.role)], lock.id);
    lock_values.push_back("%" + identifier(symbol));
    lock_symbols.push_back(quote(symbol));
  }
  for (const ir::HostPort& port : design.host_ports)
    port_symbols.push_back(quote(fmt::format("{}_{}_{}{}", name(port.name_id), port.tile.col,
                                             port.direction == hw::Direction::mm2s ? "fill" : "drain", port.number)));
}

std::string tile_value(Coord tile) {
  static constexpr const char* kinds[] = {"shim", "mem", "tile"};
  return fmt::format("%{}_{}_{}", kinds[static_cast<int>(hw::kind_of(tile))], tile.col, tile.row);
}

void refuse(const ir::Design& design, ir::NameId name_id, std::string_view what) {
  fail("{} has {}, which mlir-aie cannot express{}", design.names(name_id), what, design.names.at(name_id));
}

}  // namespace libsteel::views::mlir

#include "backend/cores/isolate.hpp"

#include "base/disk.hpp"
#include "formats/elf.hpp"

#include <elf.h>
#include <fmt/core.h>

namespace libsteel::backend {
namespace {

using formats::Elf;

/// The variables of the host's AIE API, which stand for a core's registers.
bool is_core_state(const Elf& elf, const Elf::Symbol& symbol) {
  return symbol.name == "steel_services" ||
         (symbol.name.starts_with("_ZN9steel_aie") && (elf.sections[symbol.section].flags & SHF_WRITE) != 0);
}

std::set<std::size_t> private_symbols(const Elf& elf, const std::set<std::string_view>& kernels,
                                      const std::set<std::string, std::less<>>& wanted) {
  // A linker drops a group whose name it has seen, and that name may be a local symbol's.
  std::set<std::size_t> group_names;
  for (const Elf::Section& section : elf.sections)
    if (section.type == SHT_GROUP) group_names.insert(section.info);

  std::set<std::size_t> chosen;
  for (std::size_t index = 0; index < elf.symbols.size(); ++index) {
    const Elf::Symbol& symbol = elf.symbols[index];
    if (symbol.defined && (!symbol.local || group_names.contains(index)) && !kernels.contains(symbol.name) &&
        !wanted.contains(symbol.name) && !is_core_state(elf, symbol))
      chosen.insert(index);
  }
  return chosen;
}

}  // namespace

void isolate(std::vector<KernelObject>& objects) {
  if (objects.size() < 2) return;
  std::vector<Elf> files(objects.size());
  std::set<std::string, std::less<>> wanted;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const auto bytes = as_bytes(objects[index].bytes);
    if (formats::looks_like_elf(bytes)) files[index] = formats::read_elf(bytes);
    for (const Elf::Symbol& symbol : files[index].symbols)
      if (!symbol.defined) wanted.emplace(symbol.name);
  }
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const std::set<std::size_t> chosen = private_symbols(files[index], objects[index].kernels, wanted);
    if (chosen.empty()) continue;
    std::string& bytes = objects[index].bytes;
    bytes = as_text(formats::rename_symbols(as_bytes(bytes), chosen, fmt::format(".source.{}", index)));
  }
}

}  // namespace libsteel::backend

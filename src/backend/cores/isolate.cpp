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

using Names = std::set<std::string, std::less<>>;

/// The symbols that other objects could see, or that name a group: a linker drops a group whose name it has seen.
std::vector<std::size_t> visible_symbols(const Elf& elf) {
  std::set<std::size_t> group_names;
  for (const Elf::Section& section : elf.sections)
    if (section.type == SHT_GROUP) group_names.insert(section.info);
  std::vector<std::size_t> all;
  for (std::size_t index = 0; index < elf.symbols.size(); ++index)
    if (!elf.symbols[index].local || group_names.contains(index)) all.push_back(index);
  return all;
}

struct Source {
  std::vector<Elf> files;
  Names defined;  ///< but for the core's state

  explicit Source(const KernelObjects& objects) {
    for (const std::string& bytes : objects.files) {
      const Elf& elf =
          files.emplace_back(formats::looks_like_elf(as_bytes(bytes)) ? formats::read_elf(as_bytes(bytes)) : Elf{});
      for (const std::size_t index : visible_symbols(elf))
        if (const Elf::Symbol& symbol = elf.symbols[index]; symbol.defined && !is_core_state(elf, symbol))
          defined.emplace(symbol.name);
    }
  }
};

}  // namespace

void isolate(std::vector<KernelObjects>& sources) {
  if (sources.size() < 2) return;
  const std::vector<Source> all(sources.begin(), sources.end());
  Names wanted;
  for (const Source& source : all)
    for (const Elf& elf : source.files)
      for (const Elf::Symbol& symbol : elf.symbols)
        if (!symbol.defined && !source.defined.contains(symbol.name)) wanted.emplace(symbol.name);

  for (std::size_t source = 0; source < all.size(); ++source) {
    for (std::size_t file = 0; file < all[source].files.size(); ++file) {
      const Elf& elf = all[source].files[file];
      std::set<std::size_t> chosen;
      for (const std::size_t index : visible_symbols(elf))
        if (const std::string_view name = elf.symbols[index].name;
            all[source].defined.contains(name) && !sources[source].kernels.contains(name) && !wanted.contains(name))
          chosen.insert(index);
      if (chosen.empty()) continue;
      std::string& bytes = sources[source].files[file];
      bytes = as_text(formats::rename_symbols(as_bytes(bytes), chosen, fmt::format(".source.{}", source)));
    }
  }
}

}  // namespace libsteel::backend

#include "backend/cores/kernel_code.hpp"

#include "base/disk.hpp"

#include <elf.h>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <sstream>

namespace libsteel::backend {
namespace {

using formats::Elf;

/// `steel_aie::rounds_integers`, which the host's AIE API reads wherever it does.
constexpr std::string_view integer_rounding_marker = "_ZN9steel_aie15rounds_integersE";

/// `steel_kernels::rounds_to_nearest`, which is in every object whose source includes the stock kernels.
constexpr std::string_view stock_code_marker = "_ZN13steel_kernels17rounds_to_nearestE";

/// Whether a symbol belongs to the host's AIE API, or to the host compiler's bookkeeping. A core has neither.
bool is_hosts_own(std::string_view symbol) {
  for (const std::string_view prefix : {"_ZN9steel_aie", "_ZNK9steel_aie", "_ZZN9steel_aie", "_ZN3aie", "_ZNK3aie",
                                        "_ZZN3aie", "steel_services", "DW.ref.", "__PRETTY_FUNCTION__", "__func__"})
    if (symbol.starts_with(prefix)) return true;
  return false;
}

/// "f" for `void space::f<3>(int)`, and for the clones that a compiler makes of it.
std::string bare_name(std::string_view symbol) {
  const std::string plain(symbol.substr(0, symbol.find('.')));
  std::string name = plain.starts_with("_Z") ? boost::core::demangle(plain.c_str()) : plain;
  constexpr std::string_view unnamed = "(anonymous namespace)";
  if (const std::size_t at = name.find(unnamed); at != std::string::npos) name.erase(0, at + unnamed.size());
  name.resize(std::min(name.find_first_of("<("), name.size()));
  return name.substr(name.find_last_of(": ") + 1);
}

/// Each line of `-fstack-usage` has a place and a function, a tab, and the frame's bytes. Clang gives the function's
/// symbol, and GCC its declaration.
std::uint64_t frame_of(std::string_view symbol, std::string_view frames) {
  const std::string name = bare_name(symbol);
  std::uint64_t largest = 0;
  std::istringstream lines{std::string(frames)};
  for (std::string function, rest; std::getline(lines, function, '\t') && std::getline(lines, rest);) {
    const bool named =
        function.ends_with(":" + std::string(symbol)) || std::ranges::any_of(std::string_view(" :"), [&](char before) {
          return function.find(before + name + '(') != std::string::npos ||
                 function.find(before + name + ".constprop") != std::string::npos ||
                 function.find(before + name + ".isra") != std::string::npos;
        });
    if (named) largest = std::max<std::uint64_t>(largest, std::strtoull(rest.c_str(), nullptr, 10));
  }
  return largest;
}

auto entries_at(const std::multimap<std::size_t, std::size_t>& map, std::size_t key) {
  const auto [first, end] = map.equal_range(key);
  return std::ranges::subrange(first, end);
}

}  // namespace

void KernelCode::add(const Product& object) {
  if (!formats::looks_like_elf(as_bytes(object.bytes))) {
    has_archive_ = true;
    return;
  }
  Object& added = objects_.emplace_back(Object{formats::read_elf(as_bytes(object.bytes)), object.report, {}, {}});
  const Elf& elf = added.elf;
  for (const Elf::Relocation& relocation : elf.relocations)
    if ((elf.sections[relocation.section].flags & SHF_ALLOC) != 0)
      added.references.emplace(relocation.section, relocation.symbol);
  for (std::size_t index = 0; index < elf.symbols.size(); ++index)
    if (elf.symbols[index].bytes > 0) added.definitions.emplace(elf.symbols[index].section, index);
}

KernelCode::Section KernelCode::defining(std::string_view name) const {
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    const Object& object = objects_[(preferred_ + i) % objects_.size()];
    if (const Elf::Symbol* symbol = object.elf.definition(name)) return {&object, symbol->section};
  }
  return {};
}

std::uint64_t KernelCode::visit(Section section, std::map<Section, std::uint64_t>& depths, KernelUses& uses) const {
  if (const auto [known, is_new] = depths.try_emplace(section, 0); !is_new) return known->second;
  const auto& [object, index] = section;
  const Elf& elf = object->elf;
  const bool writable =
      (elf.sections[index].flags & SHF_WRITE) != 0 && !elf.sections[index].name.starts_with(".data.rel.ro");

  bool of_host = false;
  std::uint64_t frame = 0, below = 0;
  for (const auto& [from, defined] : entries_at(object->definitions, index)) {
    const Elf::Symbol& symbol = elf.symbols[defined];
    if (symbol.name == integer_rounding_marker) uses.rounds_integers = true;
    if (is_hosts_own(symbol.name)) {
      of_host = true;
    } else if (symbol.type == STT_FUNC) {
      frame = std::max(frame, frame_of(symbol.name, object->frames));
    } else {
      uses.static_bytes += symbol.bytes;
      uses.keeps_state = uses.keeps_state || writable;
    }
  }
  for (const auto& [from, referenced] : entries_at(object->references, index)) {
    const Elf::Symbol& symbol = elf.symbols[referenced];
    if (symbol.name == integer_rounding_marker && elf.definition(stock_code_marker) != nullptr) continue;
    const Section next = symbol.defined ? Section{object, symbol.section} : defining(symbol.name);
    if (next.first != nullptr) {
      below = std::max(below, visit(next, depths, uses));
    } else if (!of_host && !has_archive_) {
      uses.library_calls.emplace(symbol.name);
    }
  }
  return depths[section] = frame + below;
}

KernelUses KernelCode::uses_of(const std::set<std::string_view>& kernels) const {
  KernelUses uses;
  std::map<Section, std::uint64_t> depths;
  for (const std::string_view kernel : kernels) {
    if (const Section section = defining(kernel); section.first != nullptr)
      uses.stack_bytes = std::max(uses.stack_bytes, visit(section, depths, uses));
    else
      uses.keeps_state = uses.keeps_state || has_archive_;  // nothing tells
  }
  return uses;
}

}  // namespace libsteel::backend

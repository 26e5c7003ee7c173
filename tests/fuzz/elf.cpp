#include "formats/elf.hpp"

#include "backend/cores/stack.hpp"
#include "backend/lower.hpp"
#include "fuzz.hpp"

void fuzz(std::span<const std::uint8_t> bytes) {
  const libsteel::formats::Elf elf = libsteel::formats::read_elf(bytes);
  if (!elf.symbols.empty()) libsteel::formats::rename_symbols(bytes, {elf.symbols.size() - 1}, ".1");
  libsteel::backend::measure_stack(elf, {{"k", 0}});
  libsteel::backend::load_core({0, 2}, bytes);
}

#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

namespace libsteel::formats {

/// What steel needs of a little-endian ELF file of either class. It views the file's bytes, and every index in it is in
/// range. Types and flags have the values of <elf.h>.
struct Elf {
  /// One that is loaded. From the end of `content` up to `bytes` it is zero.
  struct Segment {
    std::uint64_t address = 0;  ///< the physical one, which loaders of cores go by
    std::uint64_t bytes = 0;
    std::span<const std::uint8_t> content;
  };
  struct Section {
    std::string_view name;
    std::uint32_t type = 0;
    std::uint64_t flags = 0;
    std::uint32_t info = 0;
    std::span<const std::uint8_t> content;
  };
  struct Symbol {
    std::string_view name;
    std::uint64_t value = 0;
    std::uint64_t bytes = 0;
    unsigned type = 0;
    bool local = false;
    bool defined = false;
    std::size_t section = 0;  ///< 0 if it lies in none
  };
  /// One with an addend.
  struct Relocation {
    std::size_t section = 0;  ///< the one that is patched
    std::uint64_t at = 0;
    std::size_t symbol = 0;
    std::int64_t addend = 0;
  };

  bool wide = false;  ///< 64-bit
  unsigned type = 0;
  unsigned machine = 0;
  std::uint32_t flags = 0;
  std::uint64_t entry = 0;
  std::vector<Segment> segments;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  std::vector<Relocation> relocations;

  /// Null if there is none.
  [[nodiscard]] const Section* section(std::string_view name) const;
  [[nodiscard]] const Symbol* definition(std::string_view name) const;
};

bool looks_like_elf(std::span<const std::uint8_t> bytes);

/// Throws `Error`, naming the cause, on anything but a whole file. Its time and memory are linear in the file's size.
Elf read_elf(std::span<const std::uint8_t> bytes);

/// A copy of an object in which the names of `symbols` end in `suffix`.
std::vector<std::uint8_t> rename_symbols(std::span<const std::uint8_t> object, const std::set<std::size_t>& symbols,
                                         std::string_view suffix);

}  // namespace libsteel::formats

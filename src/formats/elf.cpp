#include "formats/elf.hpp"

#include "base/disk.hpp"
#include "formats/bytes.hpp"

#include <elf.h>

#include <algorithm>

namespace libsteel::formats {
namespace {

constexpr const char* file = "the ELF file";

struct Narrow {
  using Header = Elf32_Ehdr;
  using Segment = Elf32_Phdr;
  using Section = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  using Relocation = Elf32_Rela;
  static constexpr int symbol_shift = 8;
};
struct Wide {
  using Header = Elf64_Ehdr;
  using Segment = Elf64_Phdr;
  using Section = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  using Relocation = Elf64_Rela;
  static constexpr int symbol_shift = 32;
};

template <class Class>
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes)
      : in_(bytes, file),
        allowance_(32 * bytes.size()),
        header_(table<typename Class::Header>(0, 1, sizeof header_, "its header")[0]),
        sections_(table<Section>(header_.e_shoff, header_.e_shnum, header_.e_shentsize, "its table of sections")) {
    if (header_.e_shoff != 0 && sections_.empty()) fail("{} has over {} sections", file, SHN_LORESERVE - 1);
    while (symbol_table_ < sections_.size() && sections_[symbol_table_].sh_type != SHT_SYMTAB) ++symbol_table_;
  }

  Elf read() {
    Elf elf{
        std::same_as<Class, Wide>, header_.e_type, header_.e_machine, header_.e_flags, header_.e_entry, {}, {}, {}, {}};
    read_segments(elf);
    for (const Section& section : sections_)
      elf.sections.push_back({header_.e_shstrndx == SHN_UNDEF ? "" : name(header_.e_shstrndx, section.sh_name),
                              section.sh_type, section.sh_flags, section.sh_info, content(section)});
    if (symbol_table_ < sections_.size()) read_symbols(elf);
    for (const Section& section : sections_)
      if (section.sh_type == SHT_RELA && section.sh_link == symbol_table_) read_relocations(section, elf);
    return elf;
  }

  /// The longer table of names goes at the end of the file, so that nothing else moves.
  std::vector<std::uint8_t> renamed(const std::set<std::size_t>& chosen, std::string_view suffix) {
    const Section& table = sections_[checked(symbol_table_)];
    Section strings = sections_[checked(table.sh_link)];
    Record out, names;
    out.put(0, in_.bytes());
    names.put(0, content(strings));
    std::vector<Symbol> symbols = entries<Symbol>(table);
    for (const std::size_t index : chosen) {
      Symbol& symbol = symbols.at(index);
      const std::string longer = fmt::format("{}{}{}", name(table.sh_link, symbol.st_name), suffix, '\0');
      symbol.st_name = names.bytes.size();
      names.put(symbol.st_name, longer);
      out.put(table.sh_offset + index * sizeof symbol, bytes_of(symbol));
    }
    strings.sh_offset = out.append_aligned(names);
    strings.sh_size = names.bytes.size();
    return std::move(out.put(header_.e_shoff + table.sh_link * sizeof strings, bytes_of(strings)).bytes);
  }

 private:
  using Section = typename Class::Section;
  using Symbol = typename Class::Symbol;

  /// Tables and names may overlap, so a small file could ask for any amount of work.
  void spend(std::size_t bytes) {
    if (bytes > allowance_) fail("{} is corrupt: its tables or names overlap many times", file);
    allowance_ -= bytes;
  }

  template <class T>
  std::vector<T> table(std::uint64_t at, std::uint64_t count, std::uint64_t stride, const char* what) {
    if (count == 0) return {};
    if (stride != sizeof(T)) fail("{} is corrupt: {} has entries of {} bytes, not {}", file, what, stride, sizeof(T));
    const View part = in_.part(at, count * sizeof(T), what);
    spend(part.size());
    std::vector<T> records(count);
    std::memcpy(records.data(), part.bytes().data(), part.size());
    return records;
  }

  template <class T>
  std::vector<T> entries(const Section& section) {
    return table<T>(section.sh_offset, section.sh_size / sizeof(T), section.sh_entsize, "a section");
  }

  [[nodiscard]] std::size_t checked(std::size_t section) const {
    if (section >= sections_.size()) fail("{} is corrupt: it names section {} of {}", file, section, sections_.size());
    return section;
  }

  [[nodiscard]] std::span<const std::uint8_t> content(const Section& section) const {
    if (section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL) return {};
    return in_.part(section.sh_offset, section.sh_size, "a section").bytes();
  }

  std::string_view name(std::size_t section, std::size_t at) {
    const std::string_view names = as_text(content(sections_[checked(section)]));
    const std::size_t end = names.find('\0', at);
    if (end == std::string_view::npos)
      fail("{} is corrupt: the name at {} in section {} has no end", file, at, section);
    spend(end - at);
    return names.substr(at, end - at);
  }

  void read_segments(Elf& elf) {
    for (const auto& segment : table<typename Class::Segment>(header_.e_phoff, header_.e_phnum, header_.e_phentsize,
                                                              "its table of segments")) {
      if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
      if (segment.p_filesz > segment.p_memsz)
        fail("{} is corrupt: a segment of {} bytes holds {}", file, segment.p_memsz, segment.p_filesz);
      const std::uint64_t at = segment.p_filesz == 0 ? 0 : segment.p_offset;
      elf.segments.push_back({segment.p_paddr, segment.p_memsz, in_.part(at, segment.p_filesz, "a segment").bytes()});
    }
  }

  void read_symbols(Elf& elf) {
    const Section& table = sections_[symbol_table_];
    for (const Symbol& symbol : entries<Symbol>(table))
      elf.symbols.push_back({name(table.sh_link, symbol.st_name), symbol.st_value, symbol.st_size,
                             static_cast<unsigned>(ELF32_ST_TYPE(symbol.st_info)),
                             ELF32_ST_BIND(symbol.st_info) == STB_LOCAL, symbol.st_shndx != SHN_UNDEF,
                             symbol.st_shndx >= SHN_LORESERVE ? 0 : checked(symbol.st_shndx)});
  }

  void read_relocations(const Section& section, Elf& elf) {
    for (const auto& relocation : entries<typename Class::Relocation>(section)) {
      const std::size_t symbol = relocation.r_info >> Class::symbol_shift;
      if (symbol >= elf.symbols.size())
        fail("{} is corrupt: it names symbol {} of {}", file, symbol, elf.symbols.size());
      elf.relocations.push_back({checked(section.sh_info), relocation.r_offset, symbol, relocation.r_addend});
    }
  }

  View in_;
  std::size_t allowance_;
  typename Class::Header header_;
  std::vector<Section> sections_;
  std::size_t symbol_table_ = 0;  ///< past the last section if there is none
};

bool is_wide(std::span<const std::uint8_t> bytes) {
  if (!looks_like_elf(bytes) || bytes.size() < EI_NIDENT) fail("this is not an ELF file");
  if (bytes[EI_DATA] != ELFDATA2LSB) fail("{} is not little-endian", file);
  if (bytes[EI_CLASS] != ELFCLASS32 && bytes[EI_CLASS] != ELFCLASS64)
    fail("{} has the unknown class {}", file, bytes[EI_CLASS]);
  return bytes[EI_CLASS] == ELFCLASS64;
}

}  // namespace

const Elf::Section* Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? nullptr : &*found;
}

const Elf::Symbol* Elf::definition(std::string_view name) const {
  for (const Symbol& symbol : symbols)
    if (symbol.defined && symbol.name == name) return &symbol;
  return nullptr;
}

bool looks_like_elf(std::span<const std::uint8_t> bytes) { return as_text(bytes).starts_with(ELFMAG); }

Elf read_elf(std::span<const std::uint8_t> bytes) {
  return is_wide(bytes) ? Reader<Wide>(bytes).read() : Reader<Narrow>(bytes).read();
}

std::vector<std::uint8_t> rename_symbols(std::span<const std::uint8_t> object, const std::set<std::size_t>& symbols,
                                         std::string_view suffix) {
  return is_wide(object) ? Reader<Wide>(object).renamed(symbols, suffix)
                         : Reader<Narrow>(object).renamed(symbols, suffix);
}

}  // namespace libsteel::formats

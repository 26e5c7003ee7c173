#include "formats/container.hpp"
#include "formats/instructions.hpp"

#include <steel/target/descriptor.hpp>

#include <elf.h>

#include <algorithm>
#include <limits>
#include <map>

namespace libsteel::formats {
namespace {

constexpr const char* file = "the instruction stream";
constexpr std::uint32_t aie_abi = 0x45, abi_version = 2, shim_address = 5, uid_note = 4;
constexpr std::uint64_t first_buffer_argument = 3;
constexpr std::size_t descriptor_words = std::tuple_size_v<hw::DescriptorWords>;

enum SectionIndex : std::uint16_t { names = 1, text, strings, symbols, relocations, dynamic, uid, section_count };

/// A descriptor whose address XRT fills in.
struct Site {
  std::size_t write;       ///< the instruction that holds it
  std::size_t words_left;  ///< from its first word to the end of that instruction
  Patch patch;
  std::uint64_t bytes;  ///< that it moves
};

/// XRT adds to a descriptor's address where the firmware overwrites it, so this clears it.
std::vector<Site> take_sites(std::vector<Instruction>& instructions) {
  std::map<std::uint32_t, std::size_t> writes;  // the latest of each whole descriptor, by the address of its word 1
  std::vector<Site> sites;
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    if (const auto* write = std::get_if<Write>(&instructions[index]))
      for (std::size_t word = 0; word + descriptor_words <= write->words.size(); word += descriptor_words)
        writes[write->address + hw::word_bytes * (word + 1)] = index;
    const auto* patch = std::get_if<Patch>(&instructions[index]);
    if (patch == nullptr) continue;
    const auto found = writes.extract(patch->address);
    if (!found) fail("{} patches {:#010x} without first writing that whole descriptor", file, patch->address);
    if (patch->offset > std::numeric_limits<Elf32_Sword>::max())
      fail("{} has the offset {} into buffer {}, too large for an ELF file", file, patch->offset, patch->buffer);

    auto& write = std::get<Write>(instructions[found.mapped()]);
    const auto first = write.words.begin() + (patch->address - write.address) / hw::word_bytes - 1;
    hw::Descriptor unused;
    hw::for_each_field(hw::TileKind::shim, unused, [&](const char*, const auto& value, hw::Field field, hw::Coding) {
      if (&value == &unused.word_address || &value == &unused.address_high) first[field.word] &= ~field.mask();
    });
    sites.push_back({found.mapped(), static_cast<std::size_t>(write.words.end() - first), *patch,
                     std::uint64_t{*first} * hw::word_bytes});
  }
  return sites;
}

void append(Record& out, const auto& record) { out.put(out.bytes.size(), bytes_of(record)); }

Elf32_Word append_name(Record& out, std::string_view name) {
  const std::size_t at = std::max<std::size_t>(out.bytes.size(), 1);
  out.put(at, name).set<std::uint8_t>(at + name.size(), 0);
  return at;
}

using Contents = std::vector<Record>;  ///< by SectionIndex

void add_relocations(const std::vector<Site>& sites, const std::vector<std::size_t>& ends, Contents& out) {
  out[strings] = Record(1);
  append(out[symbols], Elf32_Sym{});
  std::map<std::pair<std::uint64_t, std::uint64_t>, Elf32_Word> known;
  for (const Site& site : sites) {
    const auto [symbol, unseen] = known.try_emplace({site.patch.buffer, site.bytes}, known.size() + 1);
    if (unseen)
      append(out[symbols],
             Elf32_Sym{append_name(out[strings], std::to_string(site.patch.buffer + first_buffer_argument)), 0,
                       static_cast<Elf32_Word>(site.bytes), ELF32_ST_INFO(STB_GLOBAL, STT_OBJECT), 0, text});
    append(out[relocations],
           Elf32_Rela{static_cast<Elf32_Addr>(ends[site.write] - hw::word_bytes * site.words_left),
                      ELF32_R_INFO(symbol->second, shim_address), static_cast<Elf32_Sword>(site.patch.offset)});
  }
  out[dynamic].append_words({DT_RELA, relocations, DT_RELASZ, static_cast<Elf32_Word>(out[relocations].bytes.size())});
}

std::vector<std::uint8_t> assemble(Contents& contents) {
  Elf32_Shdr headers[section_count] = {};
  const auto describe = [&](SectionIndex index, const char* name, Elf32_Word type, Elf32_Word link, Elf32_Word entry) {
    headers[index] = {append_name(contents[names], name), type, 0, 0, 0, 0, link, 0, entry != 0 ? 8U : 1U, entry};
  };
  describe(names, ".shstrtab", SHT_STRTAB, 0, 0);
  describe(text, ".ctrltext", SHT_PROGBITS, 0, 0);
  describe(strings, ".dynstr", SHT_STRTAB, 0, 0);
  describe(symbols, ".dynsym", SHT_DYNSYM, strings, sizeof(Elf32_Sym));
  describe(relocations, ".rela.dyn", SHT_RELA, symbols, sizeof(Elf32_Rela));
  describe(dynamic, ".dynamic", SHT_DYNAMIC, strings, sizeof(Elf32_Dyn));
  describe(uid, ".note.xrt.UID", SHT_NOTE, 0, 0);
  headers[text].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  headers[text].sh_addralign = 16;
  headers[symbols].sh_info = 1;

  Record body(128);  // the headers go here
  for (const SectionIndex index : {text, names, strings, symbols, relocations, dynamic, uid}) {
    headers[index].sh_offset = body.append_aligned(contents[index]);
    headers[index].sh_size = contents[index].bytes.size();
  }
  const auto table = static_cast<Elf32_Off>(body.append_aligned(Record()));
  append(body, headers);

  Record head;
  constexpr Elf32_Word segments = 2, segments_at = sizeof(Elf32_Ehdr), segments_bytes = segments * sizeof(Elf32_Phdr);
  append(head,
         Elf32_Ehdr{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT, aie_abi, abi_version},
                    ET_EXEC,
                    EM_M32,
                    EV_CURRENT,
                    0,
                    segments_at,
                    table,
                    0,
                    sizeof(Elf32_Ehdr),
                    sizeof(Elf32_Phdr),
                    segments,
                    sizeof(Elf32_Shdr),
                    section_count,
                    names});
  append(head, Elf32_Phdr{PT_PHDR, segments_at, 0, 0, segments_bytes, segments_bytes, PF_R, 0});
  const Elf32_Shdr& code = headers[text];
  append(head, Elf32_Phdr{PT_LOAD, code.sh_offset, 0, 0, code.sh_size, code.sh_size, PF_R | PF_X, code.sh_addralign});
  return std::move(body.put(0, head.bytes).bytes);
}

}  // namespace

std::vector<std::uint8_t> write_instructions_elf(const InstructionStream& stream) {
  InstructionStream cleared = stream;
  const std::vector<Site> sites = take_sites(cleared.instructions);
  Contents contents(section_count);
  std::vector<std::size_t> ends;
  contents[text].bytes = encode(cleared, &ends);
  add_relocations(sites, ends, contents);
  const Record id = uuid_of(contents[text].bytes);
  contents[uid].append_words({4, static_cast<std::uint32_t>(id.bytes.size()), uid_note});
  contents[uid].put(12, "XRT").put(16, id.bytes);
  return assemble(contents);
}

}  // namespace libsteel::formats

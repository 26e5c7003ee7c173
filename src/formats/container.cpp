#include "formats/container.hpp"

#include "formats/xclbin.hpp"

#include <xxhash.h>

namespace libsteel::formats {
namespace {

constexpr char magic[] = "xclbin2";

namespace header {
constexpr std::size_t signature = 0x008, unique_id = 0x128, length = 0x130, version = 0x148, uuid = 0x1A0,
                      sections = 0x1C0, bytes = 0x1C8;
}
namespace entry {
constexpr std::size_t kind = 0, offset = 24, size = 32, bytes = 40;
}

const char* name_of(SectionKind kind) {
  switch (kind) {
    case SectionKind::metadata:
      return "section EMBEDDED_METADATA";
    case SectionKind::memory_topology:
      return "section MEM_TOPOLOGY";
    case SectionKind::connectivity:
      return "section CONNECTIVITY";
    case SectionKind::ip_layout:
      return "section IP_LAYOUT";
    case SectionKind::partition:
      return "section AIE_PARTITION";
    default:
      return "a section";
  }
}

/// The UUID becomes the hash of everything else, and the unique id repeats its first half.
void seal(Record& file) {
  file.set<std::uint64_t>(header::unique_id, 0).put(header::uuid, Record(16).bytes);
  const Record uuid = uuid_of(file.bytes);
  file.put(header::uuid, uuid.bytes).put(header::unique_id, std::span(uuid.bytes).first(8));
}

/// A file is steel's if its unique id repeats half its UUID, or the other half is the right hash: damage to one byte
/// cannot undo both. A tool that edits the file gives it a new UUID, and so undoes both.
void verify_seal(const View& file) {
  Record copy;
  seal(copy.put(0, file.bytes()));
  const View sealed(copy.bytes, "the xclbin");
  const auto half = [](const View& of, std::size_t at) { return of.get<std::uint64_t>(at); };
  const bool ours = half(file, header::unique_id) == half(file, header::uuid) ||
                    half(file, header::uuid + 8) == half(sealed, header::uuid + 8);
  if (ours && std::memcmp(file.bytes().data(), copy.bytes.data(), header::bytes) != 0)
    fail("the xclbin is corrupt: its content does not match the hash in its UUID");
}

View section_table(const View& file) {
  if (file.size() >= sizeof magic && !looks_like_xclbin(file.bytes()))
    fail("the xclbin does not start with its magic number, '{}'", magic);
  const View head = file.part(0, header::bytes, "its header");
  file.verify_size(head.get<std::uint64_t>(header::length));
  verify_seal(file);
  return file.part(header::bytes, std::uint64_t{entry::bytes} * head.word(header::sections), "its table of sections");
}

View section_at(const View& file, const View& table, std::size_t at) {
  return file.part(table.get<std::uint64_t>(at + entry::offset), table.get<std::uint64_t>(at + entry::size),
                   name_of(SectionKind{table.word(at + entry::kind)}));
}

}  // namespace

bool looks_like_xclbin(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= sizeof magic && std::memcmp(bytes.data(), magic, sizeof magic) == 0;
}

Record uuid_of(std::span<const std::uint8_t> content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return Record().set<std::uint64_t>(0, hash.low64).set<std::uint64_t>(8, hash.high64);
}

std::vector<std::uint8_t> write_container(std::span<const Section> sections) {
  Record file(header::bytes + entry::bytes * sections.size());
  file.put(0, magic);
  std::memset(&file.bytes[header::signature], 0xFF, header::unique_id - header::signature);  // unsigned, no keys
  file.word(header::version, 2 << 16 | 25 << 24);  // that of the xclbinutil whose files these follow
  file.word(header::sections, sections.size());
  std::size_t at = header::bytes;
  for (const auto& [kind, content] : sections) {
    const std::size_t offset = file.append_aligned(content);
    file.word(at + entry::kind, static_cast<std::uint32_t>(kind));
    file.set<std::uint64_t>(at + entry::offset, offset).set<std::uint64_t>(at + entry::size, content.bytes.size());
    at += entry::bytes;
  }
  check_size(file.bytes.size(), "the xclbin");
  seal(file.set<std::uint64_t>(header::length, file.bytes.size()));
  return std::move(file.bytes);
}

Container::Container(std::span<const std::uint8_t> bytes) : file_(bytes, "the xclbin"), table_(section_table(file_)) {
  for (std::size_t at = 0; at < table_.size(); at += entry::bytes) section_at(file_, table_, at);
}

View Container::section(SectionKind kind) const {
  for (std::size_t at = 0; at < table_.size(); at += entry::bytes)
    if (SectionKind{table_.word(at + entry::kind)} == kind) return section_at(file_, table_, at);
  fail("the xclbin lacks {}, which an NPU needs", name_of(kind));
}

}  // namespace libsteel::formats

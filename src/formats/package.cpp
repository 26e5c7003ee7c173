#include "formats/package.hpp"

#include "base/disk.hpp"
#include "formats/bytes.hpp"

#include <xxhash.h>

namespace libsteel::formats {
namespace {

constexpr const char* file = "the package";
constexpr std::string_view magic = "\x89stpkg\r\n";
constexpr std::uint32_t version = 1;

namespace header {
constexpr std::size_t version = 8, size = 12, checksum = 16, bytes = 24;
}
namespace part {
constexpr std::size_t kind = 0, head_size = 4, size = 8, design = 12, program = 16, services = 20, cpu = 24, bytes = 56;
}

std::uint64_t checksum(std::span<const std::uint8_t> package) {
  return XXH3_64bits(package.data() + header::bytes, package.size() - header::bytes);
}

Part decode(const View& head, const View& content) {
  const std::string_view cpu = as_text(head.part(part::cpu, part::bytes - part::cpu, "a name").bytes());
  return {static_cast<PartKind>(head.word(part::kind)),
          content.bytes(),
          head.word(part::design),
          head.word(part::program),
          head.word(part::services),
          cpu.substr(0, cpu.find('\0'))};
}

}  // namespace

bool looks_like_package(std::span<const std::uint8_t> bytes) { return as_text(bytes).starts_with(magic); }

std::vector<std::uint8_t> write_package(std::span<const Part> parts) {
  Record out(header::bytes);
  for (const Part& one : parts) {
    if (one.cpu.size() > part::bytes - part::cpu) fail("the processor's name '{}' is too long for a package", one.cpu);
    Record record(part::bytes);
    record.word(part::kind, static_cast<std::uint32_t>(one.kind)).word(part::head_size, part::bytes);
    record.word(part::size, one.content.size()).word(part::design, one.design).word(part::program, one.program);
    record.word(part::services, one.services_bytes).put(part::cpu, one.cpu).put(part::bytes, one.content);
    out.append_aligned(record);
  }
  check_size(out.bytes.size(), file);
  out.put(0, magic).word(header::version, version).word(header::size, out.bytes.size());
  return std::move(out.set<std::uint64_t>(header::checksum, checksum(out.bytes)).bytes);
}

std::vector<Part> read_package(std::span<const std::uint8_t> bytes) {
  if (!looks_like_package(bytes)) fail("this is not a package, as `steel build --package` writes one");
  const View in(bytes, file);
  if (in.word(header::version) != version)
    fail("{} has version {}, and this steel reads {}", file, in.word(header::version), version);
  in.verify_size(in.word(header::size));
  if (const auto stored = in.get<std::uint64_t>(header::checksum); stored != checksum(bytes))
    fail("{} is corrupt: its checksum is wrong", file);

  std::vector<Part> parts;
  for (std::size_t at = header::bytes; at < in.size(); at = (at + 7) / 8 * 8) {
    const View head = in.part(at, in.word(at + part::head_size), "the head of a part");
    const View content = in.part(at + head.size(), head.word(part::size), "a part");
    const Part next = decode(head, content);
    if (next.kind >= PartKind::image && next.kind <= PartKind::kernel_state) parts.push_back(next);
    at += head.size() + content.size();
  }
  if (parts.empty() || parts[0].kind != PartKind::image) fail("{} is corrupt: it does not start with an image", file);
  return parts;
}

}  // namespace libsteel::formats

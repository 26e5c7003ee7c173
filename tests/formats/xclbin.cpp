#include "formats/xclbin.hpp"

#include "formats/container.hpp"
#include "formats/pdi.hpp"
#include "support/damage.hpp"
#include "support/support.hpp"

using namespace libsteel;
using namespace libsteel::formats;

namespace {

constexpr std::size_t uuid_at = 0x1A0, sections_at = 0x1C8;

Xclbin sample() {
  return {"copy_2", 2, {1, 2}, 7, {{0x232000, {2}, 2}, {0x21F000, {1}}, {0x221D000, {1, 2, 3, 4, 5, 6}}}};
}

/// The sample as another tool would leave it: with a UUID that is no hash.
Record foreign_file() { return Record().put(0, write_xclbin(sample())).put(uuid_at, "any sixteen byte"); }

std::vector<std::uint8_t> cdo_of(std::initializer_list<std::uint32_t> body) {
  Record cdo(20);
  cdo.word(0, 4).word(4, 0x004F4443).word(8, 0x200).word(12, body.size()).sign().append_words(body);
  return cdo.bytes;
}

void check_truncations(const std::vector<std::uint8_t>& file, const auto& read) {
  for (auto end = file.begin(); end != file.end(); ++end)
    CHECK_ERROR(read(std::vector(file.begin(), end)), "truncated");
}

}  // namespace

TEST_CASE("blocks of every length survive a CDO, with their data aligned") {
  constexpr std::uint32_t mark = 0xABCD0000;
  for (const std::size_t words : {2U, 3U, 251U, 252U, 253U, 254U, 255U, 4096U}) {
    Configuration configuration{{0x200000, std::vector(words, mark)}};
    for (int before = 0; before < 4; ++before) {
      const auto cdo = write_cdo(configuration);
      CHECK(read_cdo(cdo) == configuration);
      CHECK((cdo.size() - 4 * words) % 16 == 0);
      configuration.insert(configuration.begin(), Write{0x21F000, {1}});
    }
  }
  CHECK(read_cdo(write_cdo({})).empty());
}

TEST_CASE("a CDO's commands with 64-bit addresses are read") {
  CHECK(read_cdo(cdo_of({0x00040107, 0, 0x100, 0xF0, 0x30, 0x00030108, 0, 0x104, 7, 0x00030105, 0, 0x108, 9})) ==
        Configuration{{0x100, {0x30}, 0xF0}, {0x104, {7}}, {0x108, {9}}});
}

TEST_CASE("each fault of a CDO is named") {
  CHECK_ERROR(read_cdo(cdo_of({0x00000106})), "unknown command 0x106 at byte 20");
  CHECK_ERROR(read_cdo(cdo_of({0x01020103, 0, 0})), "unknown command word 0x01020103");
  CHECK_ERROR(read_cdo(cdo_of({0x00030103, 0, 0, 0})), "has a length of 3");
  CHECK_ERROR(read_cdo(cdo_of({0x00020105, 0, 0})), "has a length of 2");
  CHECK_ERROR(read_cdo(cdo_of({0x00030108, 1, 0, 0})), "over 32 bits");
  CHECK_ERROR(read_cdo(cdo_of({0x00FF0105, 0xFFFFFFFF, 0, 0})), "a command takes 17179869180");
  CHECK_ERROR(read_cdo(Record().put(0, cdo_of({})).word(12, 1).bytes), "its checksum is");
}

TEST_CASE("damage to any byte of a PDI's headers is found") {
  const auto cdo = write_cdo(sample().configuration);
  auto pdi = write_pdi(cdo);
  const auto inner = read_pdi(pdi);
  CHECK(std::vector(inner.begin(), inner.end()) == cdo);
  for (std::size_t at = 0; at < 0x150; ++at) {
    pdi[at] ^= 0x10;
    CHECK_ERROR(read_pdi(pdi), at < 16 ? "magic number" : "its checksum is");
    pdi[at] ^= 0x10;
  }
}

TEST_CASE("an xclbin survives a round trip, and its UUID follows its content") {
  Xclbin other = sample();
  other.configuration.back().words[0] = 9;
  const auto file = write_xclbin(sample()), other_file = write_xclbin(other);
  CHECK(read_xclbin(file) == sample());
  CHECK(read_xclbin(foreign_file().bytes) == sample());
  CHECK(write_xclbin(sample()) == file);
  CHECK(std::memcmp(&file[uuid_at], &other_file[uuid_at], 16) != 0);
}

TEST_CASE("a template's kernel is passed over") {
  const auto file = write_xclbin(sample());
  std::vector<Section> sections;
  using enum SectionKind;
  for (const auto kind : {ip_layout, connectivity, metadata, memory_topology, partition})
    sections.push_back({kind, Record().put(0, Container(file).section(kind).bytes())});
  const Record ours = sections[0].content;
  sections[0].content = Record().put(80, ours.bytes).word(0, 2).word(8, 1).put(24, "vadd:vadd_1");
  sections[1].content.word(4 + 4, 1).word(16 + 4, 1).word(28 + 4, 1);  // three pointers are the second kernel's
  const Xclbin read = read_xclbin(write_container(sections));
  CHECK(read.kernel == "copy_2");
  CHECK(read.buffers == 2);
}

TEST_CASE("an xclbin that could not be read is not written") {
  CHECK_ERROR(write_xclbin({"a\"/><b", 1, {}, 5, {}}), "letters, digits and underscores");
  CHECK_ERROR(write_xclbin({std::string(56, 'k'), 1, {}, 5, {}}), "1 to 55 letters");
  CHECK_ERROR(write_xclbin({"k", 9, {}, 5, {}}), "for 9 columns");
  CHECK_ERROR(write_xclbin({"k", 1, {-1}, 5, {}}), "start column -1");
  CHECK_ERROR(write_xclbin({"k", 1, {}, 17, {}}), "declares 17 buffers");
  CHECK_ERROR(write_xclbin({"k", 1, {}, 5, {{0x2000000, {0}}}}), "tile (1,0), outside its 1 by 6 tiles");
}

TEST_CASE("each fault of an xclbin's container is named") {
  CHECK_ERROR(read_xclbin(foreign_file().put(0, "xclbin3").bytes), "magic number");
  CHECK_ERROR(read_xclbin(foreign_file().word(0x1C0, 0xFFFFFFFF).bytes), "its table of sections takes");
  CHECK_ERROR(read_xclbin(foreign_file().word(sections_at, 99).bytes), "lacks section MEM_TOPOLOGY");
  CHECK_ERROR(read_xclbin(foreign_file().set<std::uint64_t>(sections_at + 40 + 32, ~std::uint64_t{0}).bytes),
              "section AIE_PARTITION takes 18446744073709551615");
}

TEST_CASE("every truncation of a CDO, a PDI and an xclbin is refused") {
  const auto cdo = write_cdo(sample().configuration);
  check_truncations(cdo, read_cdo);
  check_truncations(write_pdi(cdo), read_pdi);
  check_truncations(write_xclbin(sample()), read_xclbin);
}

TEST_CASE("damage to any byte of steel's own xclbin is found") {
  auto file = write_xclbin(sample());
  for (std::size_t at = 0; at < file.size(); ++at) {
    const auto bit = static_cast<std::uint8_t>(1 << at % 8);
    file[at] ^= bit;
    CHECK_ERROR(read_xclbin(file), at < 8 ? "magic number" : "corrupt");
    file[at] ^= bit;
  }
}

TEST_CASE("another tool's damaged xclbin is refused, or is another sound one") {
  std::mt19937 random(2);
  const Record file = foreign_file();
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Xclbin xclbin;
    if (test::error_of([&] { xclbin = read_xclbin(test::damaged(file.bytes, random)); }).empty())
      CHECK(read_xclbin(write_xclbin(xclbin)) == xclbin);
    else
      ++refused;
  }
  CHECK(refused > 0);
}

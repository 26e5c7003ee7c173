#include "formats/container.hpp"
#include "formats/instructions.hpp"
#include "formats/pdi.hpp"
#include "formats/xclbin.hpp"
#include "support/bootgen.hpp"
#include "support/support.hpp"

#include <algorithm>

using namespace libsteel;
using namespace libsteel::formats;

namespace {

using File = std::vector<std::uint8_t>;

std::vector<std::string> corpus() {
  auto folders = test::shared_folders("reference/dma");
  for (const auto& folder : test::shared_folders("reference/designs")) folders.push_back(folder);
  REQUIRE(folders.size() >= 50);
  return folders;
}

File copy_of(std::span<const std::uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

/// AIE_PARTITION in two parts: the PDI, and the records around it without what depends on the PDI's size and content.
struct Partition {
  File pdi;
  File records;
};

Partition partition_of(const File& xclbin) {
  const View section = Container(xclbin).section(SectionKind::partition);
  const std::uint32_t record = section.word(0x7C), size = section.word(record + 0x10),
                      start = section.word(record + 0x14), group = section.word(record + 0x1C);
  Record rest;
  rest.put(0, section.bytes()).put(record, Record(16).bytes).word(record + 0x10, 0);
  for (const std::uint32_t offset_at : {0x7CU, record + 0x1C, group, group + 0x14, group + 0x1C})
    rest.word(offset_at, section.word(offset_at) - size);
  rest.bytes.erase(rest.bytes.begin() + start, rest.bytes.begin() + start + size);
  return {copy_of(section.part(start, size, "the PDI").bytes()), rest.bytes};
}

/// AMD's no-ops mark where three files were joined, and where each was once aligned. The corpus has no long lengths.
std::vector<std::uint32_t> without_no_ops(std::span<const std::uint8_t> cdo) {
  const auto words = View(cdo, "the CDO").words(20, cdo.size() / 4 - 5);
  std::vector<std::uint32_t> kept;
  for (auto command = words.begin(); command < words.end(); command += 1 + (*command >> 16))
    if ((*command & 0xFFFF) != 0x111) kept.insert(kept.end(), command, command + 1 + (*command >> 16));
  return kept;
}

}  // namespace

TEST_SUITE("reference") {
  TEST_CASE("AMD's instruction streams are rewritten byte for byte") {
    for (const auto& folder : corpus()) {
      INFO(folder);
      const File theirs = test::read_file(folder + "/insts.bin");
      CHECK(write_instructions(read_instructions(theirs)) == theirs);
    }
  }

  TEST_CASE("AMD's PDIs are rewritten byte for byte, and their CDOs but for no-ops") {
    for (const auto& folder : corpus()) {
      INFO(folder);
      const File theirs = partition_of(test::read_file(folder + "/design.xclbin")).pdi;
      const auto cdo = read_pdi(theirs);
      CHECK(write_pdi(cdo) == theirs);
      CHECK(without_no_ops(write_cdo(read_cdo(cdo))) == without_no_ops(cdo));
    }
  }

  TEST_CASE("the header and the sections of AMD's xclbins are rewritten") {
    for (const auto& folder : corpus()) {
      INFO(folder);
      const File theirs = test::read_file(folder + "/design.xclbin"), ours = write_xclbin(read_xclbin(theirs));
      using enum SectionKind;
      for (const auto kind : {metadata, memory_topology, connectivity, ip_layout, group_topology, group_connectivity})
        CHECK(copy_of(Container(ours).section(kind).bytes()) == copy_of(Container(theirs).section(kind).bytes()));
      CHECK(partition_of(ours).records == partition_of(theirs).records);
      // Between these lie the unique id, the length, the time stamp and the UUID.
      for (const auto& [first, last] : {std::pair{0, 0x128}, {0x140, 0x1A0}, {0x1B0, 0x1C8}})
        CHECK(std::equal(ours.begin() + first, ours.begin() + last, theirs.begin() + first));
    }
  }

  TEST_CASE("bootgen makes the same PDI from steel's CDO") {
    std::vector<Configuration> configurations{{}};
    for (const auto& folder : corpus())
      configurations.push_back(read_xclbin(test::read_file(folder + "/design.xclbin")).configuration);
    for (const std::size_t words : {252U, 253U, 4096U})  // around the longest short length, and a whole program
      configurations.push_back({{0x232000, {0}, 1}, {0x220000, std::vector<std::uint32_t>(words, 7)}});
    for (const std::uint32_t address : {0x200054U, 0x200058U, 0x20005CU})  // as a core's static data may start
      configurations.push_back({{address, {1, 2}}, {0x200100, {3, 4}}});
    for (const Configuration& configuration : configurations) {
      INFO("configuration ", &configuration - configurations.data());
      const File cdo = write_cdo(configuration);
      CHECK(write_pdi(cdo) == test::bootgen(cdo));
    }
  }
}

#include "formats/package.hpp"

#include "backend/binaries.hpp"
#include "formats/bytes.hpp"
#include "support/support.hpp"

#include <elf.h>
#include <xxhash.h>

using namespace libsteel;
using namespace libsteel::formats;

namespace {

constexpr std::uint8_t image[] = {1, 2, 3}, core[] = {4};

}  // namespace

TEST_CASE("a package gives back its parts, and any change to it is refused") {
  const Part parts[] = {{PartKind::image, image}, {PartKind::simulator_core, core, 1, 2, 72, "x86-64-v3"}};
  const auto file = write_package(parts);
  const Part read = read_package(file).at(1);
  CHECK((read.design == 1 && read.program == 2 && read.services_bytes == 72 && read.content[0] == 4));
  CHECK(read.cpu == "x86-64-v3");
  for (std::size_t at = 0; at < file.size(); ++at) {
    auto changed = file;
    changed[at] ^= 0x10;
    CHECK_ERROR(read_package(changed), "package");
    CHECK_ERROR(read_package(std::span(file).first(at)), "package");
  }
}

// Spelled in numbers, so that files which exist go on being read.
TEST_CASE("a package may have longer heads and parts of new kinds") {
  Record file;
  file.put(0, "\x89stpkg\r\n").word(8, 1);
  file.word(24, 1).word(28, 64).word(32, 3).put(88, image);
  file.word(96, 99).word(100, 56).word(104, 1).put(152, core);
  file.word(12, 153).set<std::uint64_t>(16, XXH3_64bits(&file.bytes[24], 153 - 24));
  const auto parts = read_package(file.bytes);
  REQUIRE(parts.size() == 1);
  CHECK(parts[0].content[2] == 3);
  CHECK_ERROR(read_package(file.word(8, 2).bytes), "has version 2, and this steel reads 1");
}

TEST_CASE("a package's cores for another machine are refused") {
  ir::Design design;
  design.programs.push({});
  design.cores.push({});
  Record elf(sizeof(Elf64_Ehdr));
  elf.put(0, "\177ELF\2\1").set<std::uint16_t>(offsetof(Elf64_Ehdr, e_machine), EM_S390);
  Part part{PartKind::simulator_core, elf.bytes};
  const auto binaries = [&] { return backend::Binaries(design, {&part, 1}, 0); };
  CHECK_ERROR(binaries().stand_ins(), "are for ELF machine 22, but this program is for ");
  CHECK_ERROR(binaries().xclbin(), "has no cores for the NPU");
  part.cpu = "x86-64-v9";
  CHECK_ERROR(binaries().stand_ins(), "need a processor of level 'x86-64-v9'");
  part.design = 1;
  CHECK_ERROR(binaries().stand_ins(), "has no cores for the simulator");
}

#include "tools/cli/tool.hpp"

#include "formats/instructions.hpp"
#include "formats/xclbin.hpp"

#include <filesystem>

namespace libsteel::test {

Outcome Workplace::steel(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), STEEL_TOOL);
  return run_program(std::move(arguments), path());
}

std::string Workplace::succeed(std::vector<std::string> arguments) const {
  const Outcome outcome = steel(std::move(arguments));
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome.out;
}

std::string Workplace::fail(int status, std::vector<std::string> arguments) const {
  const auto files = [&] { return std::distance(std::filesystem::directory_iterator(path()), {}); };
  const auto before = files();
  const Outcome outcome = steel(std::move(arguments));
  CHECK_MESSAGE(outcome.status == status, outcome.err);
  CHECK(outcome.err.find("Sanitizer") == std::string::npos);  // which also ends a program with 1
  CHECK(outcome.err.find("runtime error") == std::string::npos);
  CHECK(files() == before);
  return outcome.err;
}

// The registers are spelled as numbers, so that `steel inspect` is checked against more than its own tables.
void Workplace::write_copy_design() const {
  using namespace formats;
  const Configuration switches = {
      {0x3F010, {0x80000005}},    // master south 2, from south 3
      {0x3F114, {0x80000000}},    // slave south 3
      {0x3F008, {0xC000000D}},    // tokens: master south 0,
      {0x3F100, {0xC0000000}},    // the control slave
      {0x3F200, {0x0F1F0105}},    // and its slot
      {0x1F000, {0x400}, 0xC00},  // the multiplexers
      {0x1F004, {0x010}, 0x030},
  };
  write_file(*this / "design.xclbin", write_xclbin({"MLIR_AIE", 1, {1}, 5, switches}));

  const std::vector<std::uint32_t> descriptor = {copy_bytes / 4, 0, 0, 0, 0xC0000000, 0x2000000, 0, 0x2000000};
  write_file(*this / "insts.bin",
             write_instructions({npu2.narrowed(1),
                                 {Write{0x1D000, descriptor}, Patch{0x1D004, 0, 0}, Write{0x1D214, {0}},
                                  Write{0x1D020, descriptor}, Patch{0x1D024, 1, 0}, Write{0x1D200, {0xF00}, 0x1F00},
                                  Write{0x1D204, {0x80000001}}, Sync{{0, 0}, hw::Direction::s2mm, 0}}}));
}

}  // namespace libsteel::test

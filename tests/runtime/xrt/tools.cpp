// The examples through the real XRT, and what they give it through AMD's own tools.
#include "backend/binaries.hpp"
#include "formats/elf.hpp"
#include "formats/instructions.hpp"
#include "formats/pdi.hpp"
#include "runtime/xrt/stand_in/stand_in.hpp"
#include "support/bootgen.hpp"
#include "support/process.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/package.hpp>

#include <fmt/core.h>
#include <xrt/experimental/xrt_xclbin.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <sstream>

namespace libsteel {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

std::string succeed(const Command& command, const std::string& folder) {
  const test::Outcome outcome = test::run_program(command, folder);
  INFO(command.back());
  REQUIRE_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  return outcome.out;
}

Command on_npu(Generation generation, const Command& command) {
  Command whole{"env", "STEEL_DEVICE=npu", std::string("LD_PRELOAD=") + std::getenv("STEEL_STAND_IN"),
                generation == Generation::npu1 ? "STEEL_TEST_NPU=NPU Phoenix" : "STEEL_TEST_NPU=NPU Strix"};
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

std::vector<std::string> files_in(const std::string& folder, const char* extension) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (entry.path().extension() == extension) files.push_back(entry.path());
  return files;
}

/// Runs an example, and leaves in `folder` the image, xclbin and instructions that it used.
void run_example(const std::string& example, Generation generation, const std::string& folder) {
  const test::Setting keep("STEEL_TEST_KEEP", folder);
  succeed(on_npu(generation, {example}), folder);
  if (!example.ends_with("/scale")) {
    CHECK(!files_in(folder, ".bin").empty());
    return;
  }
  // This one names an archive for the host alone, so it runs on the simulator. Its kernel's source serves instead.
  ir::Design design = backend::Contents(test::read_file(files_in(folder, ".steel").at(0))).designs.at(0);
  design.sources[0].kind = ir::SourceKind::file;
  design.sources[0].content = base::text(STEEL_EXAMPLE_SOURCES "/kernels/times_integer.cpp");
  if (design.target.generation == generation)
    test::write_file(folder + "/scale.xclbin", backend::Binaries(design).xclbin().bytes);
}

std::vector<std::string> examples() {
  std::vector<std::string> paths;
  std::istringstream lines(std::getenv("STEEL_EXAMPLES"));
  for (std::string line; std::getline(lines, line);) paths.push_back(line);
  return paths;
}

void for_each_example(const auto& check) {
  for (const std::string& example : examples()) {
    std::size_t xclbins = 0;
    for (const Generation generation : {Generation::npu1, Generation::npu2}) {
      INFO(example, " on npu", static_cast<int>(generation));
      const test::TemporaryFolder folder;
      run_example(example, generation, folder.path());
      xclbins += files_in(folder.path(), ".xclbin").size();
      check(folder.path(), generation);
    }
    CHECK_MESSAGE(xclbins > 0, example);
  }
}

/// What `xrt::xclbin` lists.
std::string seen_by_xrt(const std::string& file) {
  const xrt::xclbin xclbin(file);
  std::string text;
  for (const auto& kernel : xclbin.get_kernels())
    for (const auto& unit : kernel.get_cus()) {
      text +=
          fmt::format("{} {} of type {}\n", kernel.get_name(), unit.get_name(), static_cast<int>(kernel.get_type()));
      for (const auto& argument : unit.get_args()) {
        text += fmt::format("{}: {} {}, {} bytes at {}", argument.get_index(), argument.get_host_type(),
                            argument.get_name(), argument.get_size(), argument.get_offset());
        for (const auto& memory : argument.get_mems()) text += " in " + memory.get_tag();
        text += '\n';
      }
    }
  for (const auto& partition : xclbin.get_aie_partitions())
    text += fmt::format("partition {} {} {}\n", partition.get_inference_fingerprint(),
                        partition.get_pre_post_fingerprint(), partition.get_operations_per_cycle());
  return text;
}

struct Dump {
  std::string text;  ///< without the lines that hold a UUID
  std::vector<std::uint8_t> pdi;
};

Dump seen_by_xclbinutil(const std::string& file) {
  const test::TemporaryFolder folder;
  const Command sections{"AIE_PARTITION:JSON", "IP_LAYOUT:JSON", "CONNECTIVITY:JSON", "MEM_TOPOLOGY:JSON",
                         "EMBEDDED_METADATA:RAW"};
  Command command{"xclbinutil", "--info"};
  for (const std::string& section : sections)
    command.insert(command.end(), {"--dump-section", section + ":" + section.substr(0, 3)});
  command.insert(command.end(), {"--input", file});
  succeed(command, folder.path());

  Dump dump{{}, test::read_file(files_in(folder.path(), ".pdi").at(0))};
  for (const std::string& section : sections) {
    std::istringstream lines(test::read_text(folder / section.substr(0, 3)));
    for (std::string line; std::getline(lines, line);)
      if (line.find("\"uuid\"") == std::string::npos && !line.ends_with(".pdi\",")) dump.text += line + '\n';
  }
  return dump;
}

void check_same_elf(const std::vector<std::uint8_t>& our_file, const std::vector<std::uint8_t>& their_file) {
  const formats::Elf ours = formats::read_elf(our_file), theirs = formats::read_elf(their_file);
  for (const std::string name : {".ctrltext", ".rela.dyn", ".dynsym", ".dynstr"}) {
    INFO(name);
    REQUIRE((ours.section(name) && theirs.section(name)));
    CHECK(std::ranges::equal(ours.section(name)->content, theirs.section(name)->content));
  }
}

bool uses_a_sixth_buffer(const formats::InstructionStream& stream) {
  return std::ranges::any_of(stream.instructions, [](const formats::Instruction& instruction) {
    const auto* patch = std::get_if<formats::Patch>(&instruction);
    return patch != nullptr && patch->buffer >= 5;
  });
}

TEST_CASE("every example passes through XRT, and AMD's tools take its xclbin, its PDI and its instructions") {
  for_each_example([](const std::string& folder, Generation /*generation*/) {
    for (const std::string& xclbin : files_in(folder, ".xclbin")) {
      CHECK_CONTAINS(seen_by_xrt(xclbin), "3: void* bo0, 8 bytes at 20 in HOST");
      const std::vector<std::uint8_t> pdi = seen_by_xclbinutil(xclbin).pdi;
      CHECK(test::bootgen(formats::read_pdi(pdi)) == pdi);
    }
    for (const std::string& stream : files_in(folder, ".bin")) {
      succeed({"aiebu-asm", "-t", "aie2txn", "-o", "theirs.elf", "-c", stream}, folder);
      const formats::InstructionStream read = formats::read_instructions(test::read_file(stream));
      const std::vector<std::uint8_t> ours = formats::write_instructions_elf(read);
      if (uses_a_sixth_buffer(read)) {  // the plain stream biases its offsets, which the ELF flavour must not
        test::write_file(folder + "/unbiased", formats::read_elf(ours).section(".ctrltext")->content);
        succeed({"aiebu-asm", "-t", "aie2txn", "-o", "theirs.elf", "-c", "unbiased"}, folder);
      }
      check_same_elf(ours, test::read_file(folder + "/theirs.elf"));
    }
  });
}

TEST_CASE("an example runs from its package, with no compiler and an empty cache") {
  const test::TemporaryFolder folder;
  const std::string copy = fs::path(examples().at(0)).replace_filename("copy");
  run_example(copy, Generation::npu2, folder.path());
  succeed({std::getenv("STEEL_TOOL"), "build", files_in(folder.path(), ".steel").at(0), "--package", "copy.pkg"},
          folder.path());

  const test::Setting path("PATH", folder.path()), cache("STEEL_CACHE", folder / "cache"),
      stock("STEEL_TEST_TOOLCHAIN", folder / "none");
  const Device device = Device::npu();
  CHECK_THROWS_AS((void)device.load(load_image(files_in(folder.path(), ".steel").at(0))), Error);
  std::vector<std::int32_t> x(1024), y(1024);
  std::iota(x.begin(), x.end(), 1);
  device.load(load_package(folder / "copy.pkg"))(x, y);
  CHECK(y == x);
  CHECK(stand_in::controls().commands == 1);
}

TEST_SUITE("reference") {
  TEST_CASE("xclbinutil and XRT list the same in every example's xclbin as in AMD's") {
    for_each_example([](const std::string& folder, Generation generation) {
      const std::string theirs =
          test::shared_path(fmt::format("reference/designs/gemm_npu{}/design.xclbin", static_cast<int>(generation)));
      for (const std::string& ours : files_in(folder, ".xclbin")) {
        // AMD's files all declare five buffers. Further ones must follow those, and all else must be the same.
        if (formats::Xclbin xclbin = formats::read_xclbin(test::read_file(ours)); xclbin.buffers > 5) {
          for (int i = 5; i < xclbin.buffers; ++i)
            CHECK_CONTAINS(seen_by_xrt(ours),
                           fmt::format("{}: void* bo{}, 8 bytes at {} in HOST", 3 + i, i, 20 + 8 * i));
          xclbin.buffers = 5;
          test::write_file(ours, formats::write_xclbin(xclbin));
        }
        CHECK(seen_by_xrt(ours) == seen_by_xrt(theirs));
        CHECK(seen_by_xclbinutil(ours).text == seen_by_xclbinutil(theirs).text);
      }
    });
  }

  TEST_CASE("steel run takes AMD's binaries through XRT") {
    for (const std::string& given : test::shared_folders("reference/dma")) {
      INFO(given);
      const test::TemporaryFolder folder;
      fs::copy(given, folder.path());
      Command command{std::getenv("STEEL_TOOL"), "run", "design.xclbin", "insts.bin"};
      std::istringstream arguments(test::read_text(folder / "args"));
      for (std::string argument; arguments >> argument;) command.push_back(argument);
      const Generation own = formats::read_instructions(test::read_file(folder / "insts.bin")).target.generation;
      succeed(on_npu(own, command), folder.path());
      for (const fs::path file : files_in(given, ".bin"))
        if (const std::string name = file.filename(); name.starts_with("expected"))
          CHECK(test::read_file(folder / ("out" + name.substr(8))) == test::read_file(file));

      const Generation other = own == Generation::npu1 ? Generation::npu2 : Generation::npu1;
      CHECK_CONTAINS(test::run_program(on_npu(other, command), folder.path()).err, "but the device is npu");
    }
  }
}

}  // namespace
}  // namespace libsteel

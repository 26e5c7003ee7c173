#include "formats/xclbin.hpp"
#include "sim/simulator.hpp"
#include "support/support.hpp"

#include <sstream>

using namespace libsteel;

namespace {

using File = std::vector<std::uint8_t>;

struct Case {
  sim::Setup setup;
  formats::InstructionStream stream;
  std::vector<File> initial, expected;
};

Case read_design(const std::string& folder) {
  Case read;
  read.stream = formats::read_instructions(test::read_file(folder + "/insts.bin"));
  read.setup.target = read.stream.target;
  read.setup.configuration = formats::read_xclbin(test::read_file(folder + "/design.xclbin")).configuration;
  return read;
}

Case read_case(const std::string& folder) {
  Case read = read_design(folder);
  std::istringstream args(test::read_text(folder + "/args"));
  for (std::string arg; args >> arg;) {
    const bool input = arg.starts_with("in:");
    const std::string file = input ? "/" + arg.substr(3) : "/expected" + std::to_string(read.initial.size()) + ".bin";
    read.expected.push_back(test::read_file(folder + file));
    read.initial.push_back(input ? read.expected.back() : File(read.expected.back().size()));
  }
  return read;
}

std::vector<File> outcome(const Case& given) {
  std::vector<File> buffers = given.initial;
  const std::vector<std::span<std::uint8_t>> spans(buffers.begin(), buffers.end());
  sim::Simulator(given.setup).run(given.stream, spans);
  return buffers;
}

}  // namespace

TEST_SUITE("reference") {
  TEST_CASE("AMD's designs give the expected bytes, in any order and with any slack") {
    const auto folders = test::shared_folders("reference/dma");
    REQUIRE(folders.size() >= 37);
    for (const std::string& folder : folders) {
      Case given = read_case(folder);
      for (std::uint64_t seed = 0; seed < 6; ++seed) {
        for (const sim::Slack slack : {sim::Slack::real, sim::Slack::least}) {
          given.setup.options = {.slack = slack, .seed = seed};
          INFO(folder, " seed ", seed, " slack ", static_cast<int>(slack));
          CHECK_NOTHROW(CHECK((outcome(given) == given.expected)));
        }
      }
    }
  }

  TEST_CASE("AMD's designs without their last wait are caught") {
    for (const std::string& folder : test::shared_folders("reference/dma")) {
      Case given = read_case(folder);
      INFO(folder);
      REQUIRE(std::holds_alternative<formats::Sync>(given.stream.instructions.back()));
      const bool output = std::get<formats::Sync>(given.stream.instructions.back()).direction == hw::Direction::s2mm;
      given.stream.instructions.pop_back();
      given.setup.options.clean_end = !output;
      CHECK_ERROR(outcome(given), "token");
    }
  }

  TEST_CASE("AMD's designs with cores are refused") {
    for (const std::string& folder : test::shared_folders("reference/designs"))
      CHECK_ERROR(sim::Simulator(read_design(folder).setup), "cannot run a core's machine code");
  }
}

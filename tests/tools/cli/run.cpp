#include "formats/xclbin.hpp"
#include "support/damage.hpp"
#include "tools/cli/tool.hpp"

#include <sstream>

using namespace libsteel;
using namespace libsteel::test;

namespace {

struct Copy : Workplace {
  const std::string input = std::string(copy_bytes - 5, '.') + "steel";

  Copy() {
    write_copy_design();
    write_text(*this / "a: b.bin", input);
  }

  static std::vector<std::string> run(std::vector<std::string> buffers = {"in:a: b.bin", "out:1:64"}) {
    buffers.insert(buffers.begin(), {"run", "design.xclbin", "insts.bin"});
    return buffers;
  }

  void change_xclbin(const auto& change) const {
    formats::Xclbin xclbin = formats::read_xclbin(read_file(*this / "design.xclbin"));
    change(xclbin);
    write_file(*this / "design.xclbin", formats::write_xclbin(xclbin));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Copy, "run writes each output, which starts zeroed") {
  succeed(run({"in:a: b.bin", "out:1:70", "out:2:3"}));
  CHECK(read_text(*this / "out1.bin") == input + std::string(6, '\0'));
  CHECK(read_text(*this / "out2.bin") == std::string(3, '\0'));
}

TEST_CASE_FIXTURE(Copy, "--trace predicts the time, and writes the timeline") {
  const std::string report = succeed(run({"in:a: b.bin", "out:1:64", "--trace", "t.json", "--clock", "0.8"}));
  CHECK_CONTAINS(report, "predicted at 0.8 GHz");
  CHECK_CONTAINS(report, "bottleneck: dispatch");
  CHECK_CONTAINS(read_text(*this / "t.json"), "traceEvents");
  CHECK(read_text(*this / "out1.bin") == input);
  CHECK_CONTAINS(fail(2, run({"in:a: b.bin", "out:1:64", "--clock", "1"})), "--clock goes with --trace");
  CHECK_CONTAINS(fail(2, run({"in:a: b.bin", "out:1:64", "--trace", "u", "--dram", "5x"})), "--dram takes a number");
  CHECK_CONTAINS(fail(2, run({"in:a: b.bin", "out:1:64", "--trace", "./a: b.bin"})), "would be written over");
}

TEST_CASE_FIXTURE(Copy, "wrong usage ends with 2") {
  CHECK_CONTAINS(fail(2, {}), "subcommand");
  CHECK_CONTAINS(fail(2, {"walk"}), "--help");
  CHECK_CONTAINS(fail(2, {"run", "design.xclbin"}), "INSTS");
  for (const char* bad : {"a.bin", "in:", "out", "out:1", "out:1:", "out::4", "out:-1:4", "out:1:4k", "out:../x:4",
                          "out:1:99999999999999999999"})
    CHECK_CONTAINS(fail(2, run({bad})), "is neither in:FILE nor out:INDEX:BYTES");
  CHECK_CONTAINS(fail(2, run({"out:0:999999999999"})), "over the limit");
  CHECK_CONTAINS(fail(2, run({"out:1:64", "out:01:64"})), "two outputs would be written to out1.bin");
  CHECK_CONTAINS(fail(2, run({"in:a: b.bin"})), "too few buffers: the instructions use 2, not 1");
  CHECK_CONTAINS(fail(2, run(std::vector<std::string>(6, "in:x"))), "too many buffers: the xclbin declares 5, not 6");
  CHECK_CONTAINS(succeed({"run", "--help"}), "out:INDEX:BYTES");
}

TEST_CASE_FIXTURE(Copy, "a run that fails ends with 1, and leaves an earlier output as it was") {
  write_text(*this / "out1.bin", "earlier");
  CHECK_CONTAINS(fail(1, run({"in:missing.bin", "out:1:64"})), "cannot read 'missing.bin'");
  CHECK_CONTAINS(fail(1, run({"in:a: b.bin", "out:1:32"})), "buffer 1");
  CHECK_CONTAINS(fail(1, {"run", "insts.bin", "design.xclbin"}), "insts.bin: the xclbin does not start with");
  change_xclbin([](formats::Xclbin& xclbin) { xclbin.configuration.push_back({0x332000, {1}, 1}); });
  CHECK_CONTAINS(fail(1, run()), "starts the core of tile (0,3)");
  change_xclbin([](formats::Xclbin& xclbin) { xclbin.columns = 2; });
  CHECK_CONTAINS(fail(1, run()), "a width of 2, but the instructions are for a width of 1");
  CHECK(read_text(*this / "out1.bin") == "earlier");
}

TEST_CASE_FIXTURE(Copy, "a truncated file is named") {
  for (const std::string name : {"insts.bin", "design.xclbin"}) {
    const std::string whole = read_text(*this / name);
    for (const std::size_t size : {whole.size() - 1, whole.size() / 2, std::size_t{10}, std::size_t{0}}) {
      write_text(*this / name, whole.substr(0, size));
      const std::string message = fail(1, run());
      CHECK(message.starts_with("steel: " + name + ": "));
      CHECK_CONTAINS(message, "truncated");
    }
  }
}

TEST_CASE_FIXTURE(Copy, "damaged files never crash a run") {
  std::mt19937 random(3);
  const auto instructions = read_file(*this / "insts.bin"), xclbin = read_file(*this / "design.xclbin");
  for (int trial = 0; trial < 60; ++trial) {
    write_file(*this / "insts.bin", damaged(instructions, random));
    const Outcome outcome = steel(run());
    CHECK_MESSAGE((outcome.status == 0 || (outcome.status <= 2 && outcome.err.starts_with("steel: "))), outcome.err);
  }
  for (int trial = 0; trial < 20; ++trial) {
    const auto file = damaged(xclbin, random);
    write_file(*this / "design.xclbin", file);
    if (file != xclbin) CHECK_CONTAINS(fail(1, run()), "steel: design.xclbin: the xclbin ");
  }
}

TEST_CASE("run gives the expected bytes on AMD's binaries" * doctest::test_suite("reference")) {
  const auto cases = shared_folders("reference/dma");
  CHECK(cases.size() >= 37);
  for (const std::string& folder : cases) {
    INFO(folder);
    std::vector<std::string> command{"run", folder + "/design.xclbin", folder + "/insts.bin"}, outputs;
    std::istringstream words(read_text(folder + "/args"));
    for (std::string word; words >> word;) {
      if (word.starts_with("out:")) outputs.push_back(word.substr(4, word.rfind(':') - 4) + ".bin");
      command.push_back(word.starts_with("in:") ? word.insert(3, folder + "/") : word);
    }
    const Workplace place;
    place.succeed(command);
    CHECK_FALSE(outputs.empty());
    for (const std::string& name : outputs)
      CHECK(read_file((place / "out").append(name)) == read_file((folder + "/expected").append(name)));
  }
}

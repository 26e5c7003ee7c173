#include "tools/cli/tool.hpp"

using namespace libsteel::test;

TEST_CASE_FIXTURE(Workplace, "inspect decodes an xclbin and an instruction stream") {
  write_copy_design();
  CHECK(succeed({"inspect", "design.xclbin"}) == R"(xclbin: kernel MLIR_AIE, 5 buffers, 1 column, start columns 1
  (0,0) 0x3f010  master south 2: circuit from south 3
  (0,0) 0x3f114  slave south 3: enable=1 packet=0
  (0,0) 0x3f008  master south 0: enable=1 packet=1 arbiter=5 selects=1 drop_header=0
  (0,0) 0x3f100  slave control 0: enable=1 packet=1
  (0,0) 0x3f200  slave control 0 slot 0: enable=1 id=15 mask=31 arbiter=5 select=0
  (0,0) 0x1f000  mm2s multiplexer: channel0=1
  (0,0) 0x1f004  s2mm multiplexer: channel0=1
)");
  CHECK(succeed({"inspect", "insts.bin"}) == R"(instruction stream for npu2_1col: 8 operations
  (0,0) 0x1d000  descriptor 0: length=16 valid=1 burst=3 cache=2
  (0,0) 0x1d004  descriptor 0 address: buffer 0 + 0 bytes
  (0,0) 0x1d214  mm2s 0 start: descriptor=0 repeats=1 token=0
  (0,0) 0x1d020  descriptor 1: length=16 valid=1 burst=3 cache=2
  (0,0) 0x1d024  descriptor 1 address: buffer 1 + 0 bytes
  (0,0) 0x1d200  s2mm 0 control: controller_id=15
  (0,0) 0x1d204  s2mm 0 start: descriptor=1 repeats=1 token=1
  (0,0)          wait for a token of s2mm 0
)");
}

TEST_CASE_FIXTURE(Workplace, "inspect refuses what it cannot read") {
  write_text(*this / "notes.txt", std::string(100, 'x'));
  write_text(*this / "short.xclbin", std::string("xclbin2\0", 8));
  CHECK_CONTAINS(fail(1, {"inspect", "notes.txt"}), "steel: notes.txt: ");
  CHECK_CONTAINS(fail(1, {"inspect", "short.xclbin"}), "the xclbin is truncated");
  CHECK_CONTAINS(fail(1, {"inspect", "missing"}), "cannot read 'missing'");
  CHECK_CONTAINS(fail(1, {"inspect", "."}), "cannot read '.'");
}

TEST_CASE_FIXTURE(Workplace, "inspect names every register of AMD's files" * doctest::test_suite("reference")) {
  for (const char* group : {"reference/dma", "reference/designs"})
    for (const std::string& folder : shared_folders(group)) {
      if (folder.ends_with("/trace") || folder.ends_with("/runtime_parameters")) continue;  // events, plain memory
      INFO(folder);
      const std::string text =
          succeed({"inspect", folder + "/design.xclbin"}) + succeed({"inspect", folder + "/insts.bin"});
      CHECK_CONTAINS(text, "wait for a token");
      for (const char* unknown : {" word: ", "other_bits", "unknown port"})
        CHECK(text.find(unknown) == std::string::npos);
    }
}

TEST_CASE_FIXTURE(Workplace, "intrinsics lists them all, or prints one") {
  const std::string all = succeed({"intrinsics"});
  for (const char* name : {"relu(", "clamp(float, float, float) -> float", "sigmoid(", "silu(", "gelu("})
    CHECK_CONTAINS(all, name);
  CHECK_CONTAINS(succeed({"intrinsics", "clamp"}), "%3 = less bool %0 %1");
  CHECK_CONTAINS(fail(1, {"intrinsics", "swish"}), "there is no intrinsic 'swish'");
}

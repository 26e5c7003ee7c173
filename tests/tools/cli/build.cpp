#include "support/damage.hpp"
#include "support/setting.hpp"
#include "tools/cli/tool.hpp"

#include <steel/steel.hpp>

using namespace libsteel;
using namespace libsteel::test;

namespace {

using Data = Array<std::int32_t, dynamic>;
using Block = Array<std::int32_t, 16>;

auto through_memory(Program& p) {
  ObjectFifo<Block> in{p, "in"};
  auto out = in.cons().forward("out");
  return Runtime{p, [&](In<Data> a, Out<Data> c) {
                   in.fill(a);
                   out.drain(c);
                 }};
}

auto through_core(Program& p) {
  ObjectFifo<Block> in{p, "in"}, out{p, "out"};
  const auto copy = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Block::size)) y[i] = x[i];
    from.release();
    to.release();
  };
  Worker{p, "copy\x1B[2J", copy, in.cons(), out.prod()};
  return Runtime{p, [&](In<Block> a, Out<Block> c) {
                   in.fill(a);
                   out.drain(c);
                 }};
}

struct Images : Workplace {
  Images() {
    save(compile(npu1, through_memory), *this / "memory.steel");
    save(compile({npu1, npu2}, through_core), *this / "core.steel");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Images, "what build writes runs") {
  CHECK_CONTAINS(succeed({"build", "memory.steel", "-o", "new/a b", "--extents", "48", "48"}), "for npu1");
  std::string input;
  for (int byte = 0; byte < 4 * 48; ++byte) input += static_cast<char>(byte);
  write_text(*this / "a.bin", input);
  succeed({"run", "new/a b/design.xclbin", "new/a b/insts.bin", "in:a.bin", "out:1:192"});
  CHECK(read_text(*this / "out1.bin") == input);
}

TEST_CASE_FIXTURE(Images, "build refuses what the image does not have") {
  CHECK_CONTAINS(fail(2, {"build", "memory.steel"}), "--output");
  CHECK_CONTAINS(fail(2, {"build", "memory.steel", "-o", "t", "--target", "npu2"}), "no such target, only npu1");
  CHECK_CONTAINS(fail(2, {"build", "memory.steel", "-o", "t", "--sequence", "other"}), "no such sequence");
  CHECK_CONTAINS(fail(2, {"build", "memory.steel", "-o", "t"}), "2, not 0");
  CHECK_CONTAINS(fail(2, {"build", "memory.steel", "-o", "t", "--extents", "16", "x"}), "'x' is not a whole number");
  CHECK_CONTAINS(fail(1, {"build", "memory.steel", "-o", "t", "--extents", "17", "17"}), "fifo '");
  CHECK_CONTAINS(fail(1, {"build", "core.steel", "-o", "core.steel/t"}), "cannot make the folder 'core.steel/t'");
}

TEST_CASE_FIXTURE(Images, "a design with cores gets its sources, and needs Peano") {
  const Setting peano{"PEANO_INSTALL_DIR", path()};
  const Outcome outcome = steel({"build", "core.steel", "-o", "."});
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "PEANO_INSTALL_DIR");
  CHECK_CONTAINS(read_text(*this / "core_0_2.cpp"), "steel_core_entry");
  CHECK_CONTAINS(fail(1, {"inspect", "design.xclbin"}), "cannot read");
}

TEST_CASE_FIXTURE(Images, "inspect lists an image, with no control characters from its names") {
  const std::string text = succeed({"inspect", "core.steel"});
  for (const char* part :
       {"image for npu1\n", "image for npu2\n", "(in int32[16], out int32[16])", "core (0,2): worker 'copy?[2J'",
        "= load int32", "data of fifo 'out'", "switch (0,2): dma 0 -> "})
    CHECK_CONTAINS(text, part);
}

TEST_CASE_FIXTURE(Workplace, "inspect shows what is unproved") {
  const auto filter = [](Program& p) {
    ObjectFifo<Block> in{p, "in"}, out{p, "out"};
    const auto keep_some = [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      core.when(x[0] > 0, [&] {
        to.acquire()[0] = x[0];
        to.release();
      });
      from.release();
    };
    Worker{p, "filter", keep_some, in.cons(), out.prod()};
    return Runtime{p, [&](In<Block> a, Out<Block> c) {
                     in.fill(a);
                     out.drain(c);
                   }};
  };
  save(compile(npu2, filter), *this / "filter.steel");
  CHECK_CONTAINS(succeed({"inspect", "filter.steel"}), "\n  unproved: ");
}

TEST_CASE_FIXTURE(Workplace, "build takes the newest target unless one is named") {
  save(compile({npu2, npu1.narrowed(2)}, through_memory), *this / "both.steel");
  succeed({"build", "both.steel", "-o", ".", "--extents", "16", "16"});
  CHECK_CONTAINS(succeed({"inspect", "insts.bin"}), "for npu2");
  succeed({"build", "both.steel", "-o", ".", "--extents", "16", "16", "--target", "npu1_2col"});
  CHECK_CONTAINS(succeed({"inspect", "insts.bin"}), "for npu1_2col");
}

TEST_CASE_FIXTURE(Images, "a truncated or damaged image is refused") {
  const auto whole = read_file(*this / "core.steel");
  std::mt19937 random(4);
  for (std::size_t trial = 0; trial < 16; ++trial) {
    auto file = trial % 2 == 0 ? whole : damaged(whole, random);
    if (file == whole) file.resize(whole.size() * trial / 16);
    write_file(*this / "bad.steel", file);
    CHECK_CONTAINS(fail(1, {"build", "bad.steel", "-o", "t"}), "image");
    CHECK_CONTAINS(fail(1, {"inspect", "bad.steel"}), "steel: bad.steel: ");
  }
}

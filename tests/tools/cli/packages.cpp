#include "support/setting.hpp"
#include "tools/cli/tool.hpp"

#include <steel/steel.hpp>

#include <cstdlib>
#include <filesystem>

using namespace steel;
using namespace libsteel::test;

namespace {

using Data = Array<std::int8_t, dynamic>;
using Block = Array<std::int8_t, 4>;

auto next_letters(Program& p) {
  ObjectFifo<Block> in{p, "in"}, out{p, "out"};
  const auto body = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Block::size)) y[i] = x[i] + 1;
    from.release();
    to.release();
  };
  Worker{p, "next", body, in.cons(), out.prod()};
  return Runtime{p, [&](In<Data> a, Out<Data> c) {
                   in.fill(a);
                   out.drain(c);
                 }};
}

struct Packed : Workplace {
  Setting device{"STEEL_DEVICE", "simulator"};
  Packed() {
    save(compile(npu2, next_letters), *this / "next.steel");
    write_text(*this / "a.bin", "HALrsddk");
  }
};

const std::string stock = std::getenv("STEEL_STOCK") != nullptr ? std::getenv("STEEL_STOCK") : "";

TEST_CASE_FIXTURE(Packed, "a scratch tensor is listed and exported, and takes no buffer from the user") {
  const auto by_way_of_scratch = [](Program& p) {
    const ObjectFifo<Block> in{p, "in"};
    const auto out = in.cons().forward("out");
    Runtime{p, [&](Sequence& host, In<Data> a, Out<Data> c, Scratch<Data> scratch) {
              const TaskGroup group{host};
              in.fill(a);
              out.drain(scratch, {124, {a.size()}, {1}}, group);
              group.finish();
              in.fill(scratch, {124, {a.size()}, {1}});
              out.drain(c);
            }};
  };
  save(compile(npu2, by_way_of_scratch), *this / "scratch.steel");
  CHECK_CONTAINS(succeed({"inspect", "scratch.steel"}), "scratch int8[?])");
  CHECK_CONTAINS(succeed({"mlir", "scratch.steel", "--extents", "8", "8"}), "%arg2 : memref<48xi32>");
  CHECK_CONTAINS(succeed({"build", "scratch.steel", "-o", "loose", "--extents", "8", "8"}),
                 "buffer 2 is scratch memory, of at least 192 bytes");
  succeed({"build", "scratch.steel", "--package", "scratch.pkg", "--for", "simulator"});
  succeed({"run", "scratch.pkg", "in:a.bin", "out:1:8"});
  CHECK(read_text(*this / "out1.bin") == "HALrsddk");
}

TEST_CASE_FIXTURE(Packed, "a buffer in the wrong role is refused, and no command writes over its input") {
  succeed({"build", "next.steel", "--package", "next.pkg", "--for", "simulator"});
  CHECK_CONTAINS(fail(2, {"run", "next.pkg", "out:0:8", "in:a.bin"}), "buffer 0 is only read");
  CHECK_CONTAINS(fail(2, {"run", "next.pkg", "in:a.bin", "in:a.bin"}), "buffer 1 is written");
  succeed({"run", "next.pkg", "in:a.bin", "inout:1:a.bin"});
  CHECK(read_text(*this / "out1.bin") == "IBMsteel");

  const std::string image = read_text(*this / "next.steel"), package = read_text(*this / "next.pkg");
  std::filesystem::create_hard_link(*this / "next.steel", *this / "link.steel");
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"run", "next.pkg", "in:./out1.bin", "out:1:8"},
                                             {"run", "next.pkg", "in:a.bin", "out:1:8", "--trace", "next.pkg"},
                                             {"show", "next.steel", "-o", "link.steel"},
                                             {"build", "next.steel", "--package", "next.steel", "--for", "simulator"}})
    CHECK_CONTAINS(fail(2, command), "would be written over the input");
  CHECK(read_text(*this / "out1.bin") == "IBMsteel");
  CHECK(read_text(*this / "next.steel") == image);
  CHECK(read_text(*this / "next.pkg") == package);

  write_copy_design();
  write_text(*this / "b.bin", std::string(copy_bytes, 'b'));
  CHECK_CONTAINS(fail(2, {"run", "design.xclbin", "insts.bin", "out:0:64", "in:b.bin"}), "buffer 0 is only read");
}

}  // namespace

TEST_CASE_FIXTURE(Packed, "a package runs with no compiler and no cache") {
  succeed({"build", "next.steel", "--package", "next.pkg", "--for", "simulator"});
  CHECK_CONTAINS(succeed({"inspect", "next.pkg"}), "program 0 of npu2 for the simulator, on cpu any");
  const Setting search{"PATH", path()}, cache{"STEEL_CACHE", *this / "a.bin"}, compiler{"STEEL_CXX", ""};
  succeed({"run", "next.pkg", "in:a.bin", "out:1:8"});
  CHECK(read_text(*this / "out1.bin") == "IBMsteel");
  succeed({"run", "next.pkg", "in:a.bin", "out:2:8", "--extents", "8", "8"});
  CHECK(read_text(*this / "out2.bin") == "IBMsteel");
  CHECK_CONTAINS(fail(2, {"run", "next.pkg", "in:a.bin"}), "takes 2 buffers, not 1");
  CHECK_CONTAINS(fail(2, {"run", "next.pkg", "in:a.bin", "out:3:8", "--extents", "16", "16"}), "buffer 0 has 8 bytes");
  CHECK_ERROR(load_package(*this / "next.steel"), "this is not a package");
}

TEST_CASE_FIXTURE(Packed, "--trace reports on a package's workers") {
  succeed({"build", "next.steel", "--package", "next.pkg", "--for", "simulator"});
  CHECK_CONTAINS(succeed({"run", "next.pkg", "in:a.bin", "out:1:8", "--trace", "t.json"}), "% busy");
  CHECK(read_text(*this / "out1.bin") == "IBMsteel");
}

TEST_CASE_FIXTURE(Packed, "build refuses a package that cannot be made as asked") {
  CHECK_CONTAINS(fail(2, {"build", "next.steel", "--package", "p", "--for", "gpu"}), "npu or simulator");
  CHECK_CONTAINS(fail(2, {"build", "next.steel", "--package", "p", "--cpu", "native"}), "not 'native'");
  CHECK_CONTAINS(fail(2, {"build", "next.steel", "--package", "p", "--target", "npu2"}), "goes with --output");
  CHECK_CONTAINS(fail(2, {"build", "next.steel", "--embed", "a;b.hpp"}), "'a;b' is not an identifier");
}

TEST_CASE_FIXTURE(Packed, "with a compiler for the cores, build writes everything" *
                              doctest::test_suite("needs_stock") * doctest::skip(stock.empty())) {
  const Setting toolchain{"STEEL_TEST_TOOLCHAIN", stock};
  succeed({"build", "next.steel", "-o", "t", "--extents", "8", "8", "--package", "next.pkg"});
  CHECK_CONTAINS(succeed({"inspect", "t/design.xclbin"}), "program memory: ");
  CHECK(read_text(*this / "next.pkg").find(read_text(*this / "t/design.xclbin")) != std::string::npos);
  for (const char* file : {"t/core_0_2.elf", "t/insts.elf"}) CHECK(read_text(*this / file).starts_with("\177ELF"));
}

TEST_CASE_FIXTURE(Workplace, "doctor says what is missing and how to get it") {
  const Setting peano{"PEANO_INSTALL_DIR", path()}, real{"STEEL_TEST_TOOLCHAIN", ""};
  const std::string text = succeed({"doctor"});
  for (const char* part : {"host compiler  ok", "Peano          missing  PEANO_INSTALL_DIR", "build for an NPU: no"})
    CHECK_CONTAINS(text, part);
  const Setting compiler{"STEEL_CXX", "no such compiler"};
  CHECK_CONTAINS(steel({"doctor"}).out, "name a C++20 compiler in STEEL_CXX");
}

TEST_CASE_FIXTURE(Workplace, "doctor builds a kernel on the AIE API for both targets" *
                                 doctest::test_suite("needs_stock") * doctest::skip(stock.empty())) {
  std::filesystem::create_directory(*this / "aie_api");
  write_text(*this / "aie_api/aie.hpp", "#if __AIE_ARCH__ == 20\n#error these headers do not suit npu1\n#endif\n");
  const Setting api{"STEEL_AIE_API", path()};
  {
    const Setting toolchain{"STEEL_TEST_TOOLCHAIN", stock};
    const std::string text = succeed({"doctor"});
    for (const char* part :
         {"kernel         ok", "written for Peano 22.", "with aie_api 2026.1", "build for an NPU: yes"})
      CHECK_CONTAINS(text, part);
  }
  // The same compiler still builds an idle core when it finds the faulty header first.
  write_text(*this / "toolchain", "compile -I" + path() + "\n" + read_text(stock));
  const Setting toolchain{"STEEL_TEST_TOOLCHAIN", *this / "toolchain"};
  const std::string text = succeed({"doctor"});
  for (const char* part : {"Peano          ok", "kernel         fails", "do not suit npu1", "build for an NPU: no"})
    CHECK_CONTAINS(text, part);
}

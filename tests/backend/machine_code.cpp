#include "backend/binaries.hpp"
#include "backend/cores/build.hpp"
#include "backend/cores/peano.hpp"
#include "backend/cores/stack.hpp"
#include "backend/lower.hpp"
#include "base/disk.hpp"
#include "formats/read_image.hpp"
#include "support/damage.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/steel.hpp>

#include <algorithm>
#include <filesystem>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;
using Block = Array<std::int32_t, 2048>;

/// One worker on tile (0,2), whose buffers take half its memory, and which calls `void k(int*)`.
ir::Design design_with(std::string_view source, int stack = 0, Target target = npu2) {
  const Kernel<Block> kernel = Kernel<Block>{"k", source_text(source)}.needs(stack);
  const auto design = [&](Program& p) {
    ObjectFifo<Block> out{p, "out", 4};
    const auto body = [&](Core&, auto to) {
      kernel(to.acquire());
      to.release();
    };
    Worker{p, "w", body, out.prod()};
    return Runtime{p, [&](Out<Block> c) { out.drain(c); }};
  };
  ir::Design built = formats::read_image(compile(target.narrowed(1), design).bytes()).at(0);
  built.sources[0].declared_in = base::text("/nowhere/mine.cpp");
  built.sources[0].line = 10;
  return built;
}

constexpr const char* with_data = R"(int seeds[3] = {0x11223344, 2, 3}, counts[5];
  extern "C" void k(int* out) { *out = ++seeds[out[1]] + ++counts[out[2]]; })";

struct Stock {
  test::Setting toolchain{toolchain_setting, std::string(setting("STEEL_STOCK"))};
};
const bool no_stock = setting("STEEL_STOCK").empty();

TEST_CASE_FIXTURE(Stock, "a core is loaded in AMD's order, with its zeros, before the rest" *
                             doctest::test_suite("needs_stock") * doctest::skip(no_stock)) {
  const ir::Design design = design_with(with_data);
  const std::string executable = build_machine_code(design).files.at(0);
  const formats::Elf elf = formats::read_elf(as_bytes(executable));
  CHECK(elf.definition("steel_table")->value == 0x70000U + design.regions[design.cores[0].table].address);
  CHECK(elf.definition("_sp_start_value_DM_stack")->value % 64 == 0);
  // The lock calls stay calls, which no access to a buffer can cross.
  for (const char* name : {"steel_take", "steel_give"})
    CHECK(std::ranges::any_of(elf.relocations, [&](const auto& to) { return elf.symbols[to.symbol].name == name; }));

  const formats::Configuration all = formats::read_xclbin(Binaries(design).xclbin().bytes).configuration;
  const formats::Configuration rest = make_configuration(design);
  REQUIRE(all.size() == 9 + elf.segments.size() + rest.size());
  CHECK(std::equal(rest.rbegin(), rest.rend(), all.rbegin()));
  CHECK(all[0] == formats::Write{0x232000, {0}, 1});
  for (std::size_t at = 1; const std::uint32_t control : {0x21DE10, 0x21DE18, 0x21DE00, 0x21DE08}) {
    CHECK(all[at] == formats::Write{control, {2}, 2});
    CHECK(all[at++ + 4 + elf.segments.size()] == formats::Write{control, {0}, 2});
  }
  CHECK(all[5].address == 0x220000);

  std::vector<std::uint32_t> memory(0x4000, 0xDEADBEEF);
  for (std::size_t at = 6; at < 5 + elf.segments.size(); ++at)
    std::ranges::copy(all[at].words, memory.begin() + (all[at].address - 0x200000) / 4);
  const auto word_of = [&](const char* name) { return &memory[(elf.definition(name)->value - 0x70000) / 4]; };
  CHECK(*word_of("seeds") == 0x11223344);
  CHECK(std::count(word_of("counts"), word_of("counts") + 5, 0) == 5);
}

TEST_CASE_FIXTURE(Stock, "the stack is that of the deepest chain of calls" * doctest::test_suite("needs_stock") *
                             doctest::skip(no_stock)) {
  const std::string executable = build_machine_code(design_with(R"(
    template <int N> [[gnu::noinline]] static int frame(int i) { volatile char a[N]; a[i] = 1; return a[0]; }
    [[gnu::noinline]] static int outer(int i) { volatile char a[2000]; a[i] = frame<3000>(i); return a[0]; }
    extern "C" void k(int* out) { *out = outer(out[1]) + frame<4000>(out[2]); })"))
                                     .files.at(0);
  const StackNeed need = measure_stack(formats::read_elf(as_bytes(executable)), {{"k", 0}});
  CHECK(need.bytes >= 5000);
  CHECK(need.bytes < 5500);
  CHECK(need.kernel == "k");
}

TEST_CASE_FIXTURE(Stock, "what does not fit a core is refused, with the numbers" * doctest::test_suite("needs_stock") *
                             doctest::skip(no_stock)) {
  const auto failure = [](const char* source, int stack = 0) {
    return test::error_of([&] { build_machine_code(design_with(source, stack)); });
  };
  const std::string deep = failure(R"(extern "C" void k(int* o) { volatile char a[40000]; a[o[1]] = 1; *o = a[0]; })");
  CHECK(deep.starts_with("worker 'w' needs 40"));
  CHECK_CONTAINS(deep, "but its core has 32704 left; declare them with Kernel::needs(40");
  CHECK_CONTAINS(failure(R"(int a[10000]; extern "C" void k(int* o) { *o = ++a[o[1]]; })"), " and 40");

  const std::string wide = failure(R"(extern "C" void k(int*) { asm volatile(".skip 20000"); })");
  CHECK(wide.starts_with("the program of worker 'w' takes 2"));
  CHECK_CONTAINS(wide, "but a core holds 16384");

  // Not static: x86, unlike a core, needs no relocation for a call within a section.
  const char* recursive = R"(int f(volatile int* n) { return --*n ? f(n) ^ *n : 1; }
    extern "C" void k(int* o) { *o = f(o) + f(o + 1); })";
  CHECK_CONTAINS(failure(recursive), "is recursive; declare it with Kernel::needs(stack) on kernel 'k'");
  CHECK(failure(recursive, 2048).empty());
  const char* hidden = R"(int f(volatile int* n) { return --*n ? f(n) ^ *n : 1; } auto* volatile pointer = f;
    extern "C" void k(int* o) { *o = pointer(o); })";
  CHECK_CONTAINS(failure(hidden), "is recursive; declare it with Kernel::needs(stack) on kernel 'k'");
  CHECK(failure(hidden, 2048).empty());

  CHECK_CONTAINS(failure(R"(volatile int v; int a = v; extern "C" void k(int* o) { *o = a; })"), "a core runs none");
  const std::string wrong = failure("\n\nextern \"C\" void k(int* o) { *o = oops; }");
  CHECK_CONTAINS(wrong, "cannot compile kernel 'k' for npu2:\n/nowhere/mine.cpp:12:");
}

TEST_CASE_FIXTURE(Stock,
                  "stock cores are kept from an NPU" * doctest::test_suite("needs_stock") * doctest::skip(no_stock)) {
  const ir::Design design = design_with(with_data);
  const std::vector<std::uint8_t> xclbin = Binaries(design).xclbin().bytes;
  const formats::Part parts[] = {{formats::PartKind::xclbin, xclbin}};
  CHECK(Binaries(design, parts, 0).xclbin().bytes == xclbin);
  const test::Setting by_default{toolchain_setting, ""};
  CHECK_ERROR(Binaries(design, parts, 0).xclbin().bytes, "built by a toolchain for tests");
}

TEST_CASE_FIXTURE(Stock, "a damaged executable is read or refused" * doctest::test_suite("needs_stock") *
                             doctest::skip(no_stock)) {
  const std::string executable = build_machine_code(design_with(with_data)).files.at(0);
  const auto use = [](Bytes bytes) {
    return test::error_of([&] {
      measure_stack(formats::read_elf(bytes), {});
      load_core({0, 2}, bytes);
    });
  };
  for (std::size_t size = 0; size < executable.size(); size += 97)
    CHECK_CONTAINS(use(as_bytes(executable).first(size)), "ELF file");
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial)
    refused += use(test::damaged({executable.begin(), executable.end()}, random)).empty() ? 0 : 1;
  CHECK(refused > 100);
}

TEST_CASE("Peano and the AIE API are found where pip puts them, and given AMD's flags") {
  const test::TemporaryFolder folder;
  const std::string wheels = fs::canonical(folder.path()) / "lib/python3.12/site-packages";
  const auto install = [](const fs::path& file, const std::string& text) {
    fs::create_directories(file.parent_path());
    test::write_text(file, text);
    fs::permissions(file, fs::perms::owner_all);
  };
  install(folder / "lib/python3.9/site-packages/llvm-aie/bin/clang++", "");
  install(wheels + "/llvm-aie/bin/clang++", "#!/bin/sh\necho \"$@\"\nexit 1\n");
  install(wheels + "/mlir_aie/include/aie_api/aie.hpp", "");
  const test::Setting environment{"VIRTUAL_ENV", folder.path()}, peano{"PEANO_INSTALL_DIR", ""},
      api{"STEEL_AIE_API", ""}, mlir{"MLIR_AIE_INSTALL_DIR", ""}, real{toolchain_setting, ""};
  CHECK(find_peano() == wheels + "/llvm-aie");
  const std::string flags = " -O2 -DNDEBUG -D__AIE_API_AIE_ADF_HPP__ -I" + wheels + "/mlir_aie/include -std=c++20";
  CHECK_ERROR(build_machine_code(design_with("", 0, npu1)), "--target=aie2-none-unknown-elf" + flags);
  CHECK_ERROR(build_machine_code(design_with("")), "--target=aie2p-none-unknown-elf" + flags);
  const test::Setting wrong{"PEANO_INSTALL_DIR", wheels};
  CHECK_ERROR(find_peano(), "PEANO_INSTALL_DIR is '" + wheels + "', which holds no bin/clang++");
}

bool has_peano() {
  bool found = true;  // a wrong setting should fail the test
  test::error_of([&] { found = find_peano() && find_aie_api(); });
  return found;
}

TEST_CASE("the real Peano builds a vector kernel for each NPU" * doctest::test_suite("needs_peano") *
          doctest::skip(!has_peano())) {
  const test::Setting real{toolchain_setting, ""};
  for (const Target target : {npu1, npu2}) {
    const ir::Design design = design_with(R"(#include <aie_api/aie.hpp>
      extern "C" void k(int32_t* out) { aie::store_v(out, aie::add(aie::load_v<16>(out), 1)); })",
                                          0, target);
    const std::string executable = build_machine_code(design).files.at(0);
    const formats::Elf elf = formats::read_elf(as_bytes(executable));
    CHECK(elf.machine == aie_machine);
    CHECK(elf.section(".stack_sizes") != nullptr);
    CHECK(std::ranges::any_of(elf.relocations, [&](const auto& to) { return elf.symbols[to.symbol].name == "k"; }));
    CHECK_NOTHROW(check_cores_are_real(formats::read_xclbin(Binaries(design).xclbin().bytes)));
  }
}

}  // namespace
}  // namespace libsteel::backend

#include "backend/cores/kernels.hpp"

#include "backend/cores/toolchain.hpp"
#include "one_core.hpp"
#include "support/process.hpp"
#include "support/setting.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;
using base::text;
using enum ir::Scalar;

constexpr ir::KernelArgument ints{{i32, 4}, 16};

/// A core that calls `void symbol(int32_t*)` on slot 0.
struct Caller : test::OneCore {
  test::TemporaryFolder temporary;
  std::string folder = temporary / "it's \"my\" $folder; `exit`";

  Caller() {
    fs::create_directories(folder + "/more");
    test::write_text(folder + "/design.cpp", "");
  }

  ir::Source& add(ir::SourceKind kind, std::string_view content) {
    design.sources.push({});
    ir::Source& source = design.sources.back();
    source.kind = kind;
    source.content = text(content);
    source.declared_in = text(folder, "/design.cpp");
    source.line = 40;
    return source;
  }
  void calls(std::string_view symbol, int slot = 0) {
    call({text(symbol), design.sources.size() - 1, {ints}}, {object(slot, i32)});
  }
  [[nodiscard]] std::string failure() const {
    return test::error_of([&] { build_stand_ins(design); });
  }
};

TEST_CASE_FIXTURE(Caller, "a source file has its defines and includes, and several symbols") {
  test::write_text(folder + "/beside.h", "constexpr int beside = 1;");
  test::write_text(folder + "/more/far.h", "constexpr int far = 20;");
  test::write_text(folder + "/k.cc", R"(#include "beside.h"
    #include <far.h>
    static int calls;
    extern "C" void first(int* __restrict out) { *out = beside + far + T + A + ++calls; }
    extern "C" void second(int out[16]) { *out = ++calls + 100 * get_rnd(); })");
  ir::Source& source = add(ir::SourceKind::file, "k.cc");
  source.defines = {text("T=300"), text("A")};
  source.include_folders = {text("more")};
  calls("first");
  calls("second", 1);
  run();
  CHECK(*data<int>(0) == 323);
  CHECK(*data<int>(1) == 1202);  // 12 is the mode that rounds to nearest even

  test::write_text(folder + "/more/far.h", "constexpr int far = 50;");
  run();
  CHECK(*data<int>(0) == 353);
}

TEST_CASE_FIXTURE(Caller, "a source file may be as Windows saves it") {
  test::write_text(folder + "/k.cc",
                   "\xEF\xBB\xBF#define N \\\r\n 7\r\nextern \"C\" void k(int* out) { *out = N + __LINE__; }");
  add(ir::SourceKind::file, "k.cc");
  calls("k");
  run();
  CHECK(*data<int>(0) == 10);
}

TEST_CASE_FIXTURE(Caller, "a prototype is checked against its declaration") {
  add(ir::SourceKind::text, R"(struct Block { char bytes[12]; };
    int add(int a, int b) { return a + b; }
    extern "C" void add(const Block* __restrict, volatile float* out, bfloat16 a, const int8_t b) { *out = a + b; })");
  call({text("add"), 0, {{{record, 12}, 1}, {{f32, 4}, 1}, {{bf16, 2}}, {{i8, 1}}}},
       {object(0, record), object(1, f32), constant(0x3FC00000, bf16), constant(-4, i8)});
  run();
  CHECK(*data<float>(1) == -2.5F);

  design.kernels[0].arguments[0].element.bytes = 16;
  CHECK(failure() ==
        "kernel 'add' is declared as 'void add(struct of 16 bytes*, float*, bfloat16, int8)', but its source has "
        "'void add(struct of 12 bytes*, float*, bfloat16, int8)'");
}

TEST_CASE_FIXTURE(Caller, "a kernel that cannot be built is named, with the cause") {
  SUBCASE("an error points at the user's line") {
    add(ir::SourceKind::text, "\n\nextern \"C\" void k(int* out) { *out = oops; }");
    calls("k");
    const std::string message = failure();
    CHECK(message.starts_with("cannot compile kernel 'k' for the host:\n"));
    CHECK_CONTAINS(message, folder + "/design.cpp:42:");
  }
  SUBCASE("a result") {
    add(ir::SourceKind::text, "extern \"C\" int k(unsigned*, long long) { return 0; }");
    calls("k");
    CHECK_CONTAINS(failure(), "'void k(int32*)', but its source has 'int32 k(uint32*, int64)'");
  }
  SUBCASE("a name that an intrinsic has too") {
    add(ir::SourceKind::text, "extern \"C\" void max(const short*, int*, float) {}");
    calls("max");
    CHECK_CONTAINS(failure(), "'void max(int32*)', but its source has 'void max(int16*, int32*, float)'");
  }
  SUBCASE("a function with C++ linkage") {
    add(ir::SourceKind::text, "void k(int*) {}");
    calls("k");
    CHECK_CONTAINS(failure(), "defines no extern \"C\" function");
  }
  SUBCASE("a helper that nothing defines") {
    add(ir::SourceKind::text,
        "int helper(int); extern int table[]; extern \"C\" void k(int* x) { *x = helper(table[*x]); }");
    calls("k");
    const std::string sentence = failure();
    CHECK(
        (sentence ==
             "cannot link a worker, as its kernels use 'table' and 1 more, which none of their sources defines" ||
         sentence ==
             "cannot link a worker, as its kernels use 'helper(int)' and 1 more, which none of their sources defines"));
  }
  SUBCASE("a missing symbol") {
    add(ir::SourceKind::text, "extern \"C\" void other(int*) {}");
    calls("k");
    CHECK_CONTAINS(failure(), "the source of kernel 'k' defines no extern \"C\" function of that name");
  }
  SUBCASE("a missing file") {
    add(ir::SourceKind::file, "none.cc");
    calls("k");
    CHECK(failure() == "cannot find 'none.cc' for kernel 'k'; tried '" + folder + "/none.cc'");
  }
  SUBCASE("a file that was saved as UTF-16") {
    test::write_text(folder + "/k.cc", std::string("\xFF\xFE/\0/\0", 6));
    add(ir::SourceKind::file, "k.cc");
    calls("k");
    CHECK(failure() == "'" + folder + "/k.cc', given for kernel 'k', is UTF-16; save it as UTF-8");
  }
  SUBCASE("a missing compiler") {
    const test::Setting compiler{"STEEL_CXX", "no such compiler"};
    CHECK_CONTAINS(failure(), "'no such compiler', which was not found");
  }
  SUBCASE("text that would become code") {
    add(ir::SourceKind::text, "").defines = {text("A=1\nint b;")};
    calls("k");
    CHECK_CONTAINS(failure(), "is not NAME or NAME=VALUE on one line");
    design.kernels[0].symbol = text("k(); int x");
    CHECK_CONTAINS(failure(), "is not a C identifier");
  }
}

TEST_CASE_FIXTURE(Caller, "a relative name is tried from the program's folder and the current one") {
  const fs::path beside_it = fs::canonical("/proc/self/exe").parent_path();
  add(ir::SourceKind::file, "none.cc").declared_in = text("nowhere/design.cpp");
  calls("k");
  CHECK_CONTAINS(failure(), (beside_it / "nowhere/none.cc").native());
  CHECK_CONTAINS(failure(), (fs::current_path() / "nowhere/none.cc").native());
  CHECK(failure().find("'/nowhere/none.cc'") == std::string::npos);  // nor from any other ancestor

  const fs::path before = fs::current_path();
  fs::current_path(folder);
  design.sources[0].declared_in = text("design.cpp");
  CHECK(failure() == "cannot find 'none.cc' for kernel 'k'; tried '" + folder + "/none.cc'");
  fs::current_path(before);
}

TEST_CASE_FIXTURE(Caller, "another user's kernel is not taken from a folder that anyone can write" *
                              doctest::test_suite("needs_root") * doctest::skip(geteuid() != 0)) {
  add(ir::SourceKind::file, "k.cc").declared_in = text("absent.cpp");
  calls("k");
  test::write_text(folder + "/k.cc", "extern \"C\" void k(int*) {}");
  fs::permissions(folder, fs::perms::all);
  const fs::path before = fs::current_path();
  fs::current_path(folder);
  CHECK(locate(design, 0, "k.cc") == folder + "/k.cc");
  CHECK(chown("k.cc", 54321, 54321) == 0);
  CHECK_ERROR(locate(design, 0, "k.cc"), "k.cc' (another user's)");
  fs::current_path(before);
}

TEST_CASE_FIXTURE(Caller, "two sources of one worker keep their own helpers, and share the core's modes") {
  test::write_text(folder + "/k.cc", R"(
    template <class T> [[gnu::noinline]] T helper() { static volatile T value = N; return value; }
    struct Made { int n; [[gnu::noinline]] Made() { volatile int v = N; n = v; } };
    inline volatile int variable = N;
    [[gnu::noinline]] int plain() { return N; }
    extern "C" void NAME(int* out) { *out = helper<int>() + Made().n + variable + plain() + get_rnd(); set_rnd(1); })");
  add(ir::SourceKind::file, "k.cc").defines = {text("N=100"), text("NAME=first")};
  calls("first");
  add(ir::SourceKind::file, "k.cc").defines = {text("N=2000"), text("NAME=second")};
  calls("second", 1);
  run();
  CHECK(*data<int>(0) == 412);
  CHECK(*data<int>(1) == 8001);
}

TEST_CASE_FIXTURE(Caller, "a source may use what another of its worker defines") {
  add(ir::SourceKind::text, "int shared; extern \"C\" void first(int*) { shared = 7; }");
  calls("first");
  add(ir::SourceKind::text, "extern int shared; extern \"C\" void second(int* out) { *out = shared; }");
  calls("second");
  run();
  CHECK(*data<int>(0) == 7);
}

TEST_CASE("the host's cores are built without notes on the ABI, and for this processor unless they are to travel") {
  const auto has = [](const Toolchain& toolchain, std::string_view start) {
    return std::ranges::any_of(toolchain.compile_flags,
                               [&](const std::string& flag) { return flag.starts_with(start); });
  };
  CHECK(has(host_toolchain(Generation::npu2), "-Wno-psabi"));
  CHECK(has(host_toolchain(Generation::npu2), "-march=native"));
  CHECK(!has(host_toolchain(Generation::npu2, ""), "-march"));
}

TEST_CASE_FIXTURE(Caller, "bfloat16 is a built-in type, whichever compiler builds the core") {
  add(ir::SourceKind::text, R"(extern "C" void relu(int* out, bfloat16 low, bfloat16 high) {
    out[0] = 4 * (low < 0 ? 0 : low) + 8 * (high < 0 ? 0 : high);
    out[1] = sizeof(low < 0 ? 0 : low) + 10 * sizeof(high > 0.0f ? high : 0.0f);
    out[2] = bfloat16(out[0] + 245.0f);
  })");
  const auto scalar = [&](float value) { return constant(std::bit_cast<std::uint32_t>(value), bf16); };
  call({text("relu"), 0, {ints, {{bf16, 2}, 0}, {{bf16, 2}, 0}}}, {object(0, i32), scalar(-2), scalar(1.5)});
  run();
  CHECK(data<int>(0)[0] == 12);
  CHECK(data<int>(0)[1] == 42);
  CHECK(data<int>(0)[2] == 256);
}

TEST_CASE_FIXTURE(Caller, "a prebuilt object or archive is linked") {
  ir::Source& source = add(ir::SourceKind::prebuilt, "");
  calls("k");
  CHECK(failure() == "there is no prebuilt object of kernel 'k' for the host");
  source.host_object = text("design.cpp");
  CHECK_CONTAINS(failure(), "neither an object nor an archive");

  test::write_text(folder + "/k.cc", "extern \"C\" void k(int* out) { *out = 77; }");
  REQUIRE(test::run_program({host_toolchain(Generation::npu2).compiler, "-fPIC", "-c", "k.cc"}, folder).status == 0);
  REQUIRE(test::run_program({"ar", "rcs", "libk.a", "k.o"}, folder).status == 0);
  for (const char* file : {"k.o", "libk.a"}) {
    source.host_object = text(file);
    *data<int>(0) = 0;
    run();
    CHECK(*data<int>(0) == 77);
  }
}

}  // namespace
}  // namespace libsteel::backend

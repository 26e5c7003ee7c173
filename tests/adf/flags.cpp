#include "adf/flags.hpp"

#include "adf/macros.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

namespace {

using namespace libsteel::test;

std::string tested_in(const std::string& text) {
  std::string names;
  for (const std::string& name : steel_adf::tested_macros({text})) names += name + " ";
  return names;
}

}  // namespace

TEST_CASE("the macros that a file tests") {
  CHECK(tested_in("\uFEFF # if A > 0x1F && \\\r\n defined(B) // C\r\n#elif /* D\n */ !E\n#endif") == "A B E ");
  CHECK(tested_in("#define IS(x) (x == MODE)\n#define WIDE (IS(2))\n#if WIDE\n") == "IS MODE WIDE ");
  CHECK(tested_in("auto a = \"/*\", b = '\"';\n#ifdef __DEBUG__\n/*\n#if GONE\n*/") == "__DEBUG__ ");
  CHECK(tested_in("#if defined(__X86SIM__) || __has_include(<a.h>)\n#endif\n").empty());
  // Guards, and then defaults.
  CHECK(tested_in("#ifndef guard\n#define guard\nint a;\n#endif\n").empty());
  CHECK(tested_in("// A header.\n#if !defined(FIR_H_)\n#define FIR_H_ 1\nint a;\n#endif\n").empty());
  CHECK(tested_in("#ifndef G\n#include <a>\n#define G\n#ifdef __AIESIM__\n#else\n#endif\n#endif G\n").empty());
  CHECK(tested_in("#ifndef IMG_H\n#define IMG_H 32\n#endif\n#if _WINDOW_SIZE || _WIN32\n") == "IMG_H _WINDOW_SIZE ");
  CHECK(tested_in("#ifndef FAST\n#define FAST\nint a;\n#else\nint b;\n#endif\n") == "FAST ");
  CHECK(tested_in("#ifndef GAIN\n#define GAIN 1\nint a = GAIN;\n#endif\n") == "GAIN ");
  CHECK(tested_in("#ifndef TAPS\n#define TAPS 8\nint a;\n#endif\n#ifndef INLINE\n#define INLINE\n#endif\n") ==
        "INLINE TAPS ");
}

TEST_CASE("a compilation database gives a file's flags") {
  const TemporaryFolder folder;
  const std::filesystem::path home = std::filesystem::canonical(folder.path());
  for (const char* name : {"a.cc", "b.cc", "c.cc"}) write_text(home / name, "");
  write_text(home / "compile_commands.json", fmt::format(R"([
    {{"directory": "{0}", "file": "a.cc", "command": "c++ -I. -Igone '-DA=$x y' -U  B -DC={{\\\"c\\\"}} -o x.o -c a.cc"}},
    {{"directory": "{0}", "file": "b.cc", "arguments": ["c++", "-DA", "-DB=1"]}},
    {{"directory": "{0}", "file": "b.cc", "arguments": ["c++", "-DA", "-DB=2"]}},
    {{"directory": "{0}", "file": "c.cc", "command": "c++ -DA=1 -o other.p/c.o"}},
    {{"directory": "{0}", "file": "c.cc", "command": "c++ -DA=2 -o CMakeFiles/test_adf.dir/c.o"}}])",
                                                         home.native()));
  const steel_adf::CompilationDatabase database(home.native());
  const auto flags = [&](const char* name) { return database.flags_of(home / name).value_or(steel_adf::Flags{}); };
  CHECK(flags("a.cc").complete);
  CHECK(flags("a.cc").directives() == "#undef A\n#define A $x y\n\n#undef B\n\n#undef C\n#define C {\"c\"}\n\n");
  CHECK(flags("a.cc").folders() == std::vector{home.native()});
  CHECK(!flags("b.cc").complete);
  CHECK(flags("b.cc").tells_of("A"));
  CHECK(!flags("b.cc").tells_of("B"));
  CHECK_CONTAINS(flags("c.cc").directives(), "#define A 2");
  CHECK(!database.flags_of(home / "d.cc"));

  write_text(home / "compile_commands.json", "[{");
  CHECK_ERROR(steel_adf::CompilationDatabase(home.native()), "compile_commands.json");
}

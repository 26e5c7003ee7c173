#include "backend/cores/toolchain.hpp"

#include "backend/binaries.hpp"
#include "backend/cores/folders.hpp"
#include "backend/cores/identity.hpp"
#include "backend/cores/process.hpp"
#include "backend/timing/instrument.hpp"
#include "base/disk.hpp"
#include "base/messages.hpp"

#include <steel/base/error.hpp>

#include <boost/algorithm/string/trim.hpp>
#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

/// Taken as the library loads: the loader may have named it from a working directory that the program then leaves.
const fs::path library_file = [] {
  Dl_info library{};
  std::error_code ignored;
  return dladdr(&library_file, &library) != 0 ? fs::absolute(library.dli_fname, ignored) : fs::path();
}();

/// What `-march=native` means here.
std::string read_processor() {
  std::ifstream file("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(file, line) && !line.empty();)
    for (const char* field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"})
      if (line.starts_with(field)) description += line;
  return description;
}

/// Whether this process sees another processor than the system's, as it does under valgrind.
bool is_emulated([[maybe_unused]] const std::string& processor) {
#ifdef __x86_64__
  std::array<unsigned, 13> brand{};  // the last stays zero
  for (unsigned part = 0; part < 3; ++part)
    __get_cpuid(0x80000002 + part, &brand[4 * part], &brand[4 * part + 1], &brand[4 * part + 2], &brand[4 * part + 3]);
  return processor.find(boost::trim_copy(std::string(reinterpret_cast<const char*>(brand.data())))) ==
         std::string::npos;
#else
  return false;
#endif
}

}  // namespace

/// An install, moved or not, keeps its headers at the same distance from its library.
std::string include_root() {
  std::error_code ignored;
  const fs::path installed = STEEL_INSTALLED_INCLUDEDIR;
  const fs::path beside =
      fs::canonical(library_file, ignored).parent_path() / installed.lexically_relative(STEEL_INSTALLED_LIBDIR);
  for (const fs::path& root : {beside, fs::path(STEEL_SOURCE_INCLUDEDIR), installed})
    if (root.is_absolute() && fs::exists(root / "steel/aie/steel_intrinsics.h", ignored))
      return root.lexically_normal();
  fail("cannot find steel's AIE headers, which belong in '{}'", (beside / "steel/aie").lexically_normal().native());
}

const char* architecture_flag(Generation generation) {
  return generation == Generation::npu1 ? "-D__AIE_ARCH__=20" : "-D__AIE_ARCH__=21";
}

std::string host_compiler() {
  const std::string name(setting("STEEL_CXX").empty() ? "c++" : setting("STEEL_CXX"));
  if (const std::optional<std::string> compiler = find_program(name)) return *compiler;
  fail(
      "the simulator compiles cores with '{}', which was not found; install it, or name a C++20 compiler "
      "in STEEL_CXX",
      name);
}

namespace {

std::optional<std::string> find_clang() {
  if (const std::string name(setting("STEEL_CLANG")); !name.empty()) return find_program(name);
  // The model's figures are those of the oldest version that will do.
  for (const char* name : {"clang++-19", "clang++-20", "clang++-21", "clang++-22", "clang++"})
    if (std::optional<std::string> compiler = find_program(name)) return compiler;
  return std::nullopt;
}

std::string clang_compiler() {
  if (const std::optional<std::string> compiler = find_clang()) return *compiler;
  if (const std::string name(setting("STEEL_CLANG")); !name.empty())
    fail("STEEL_CLANG names '{}', which was not found", name);
  fail(
      "a timed simulator compiles cores with Clang 19 or later, which was not found; install it, or name it in "
      "STEEL_CLANG");
}

Toolchain toolchain_of(const std::string& compiler, Generation generation, std::string_view cpu) {
  const std::string root = include_root();
  Toolchain toolchain{
      "the host",
      compiler,
      {"-std=c++20", "-O3", "-g1", "-Wno-psabi", "-Wno-attributes", "-pipe", "-ffunction-sections", "-fdata-sections",
       "-fstack-usage", "-ffp-contract=off", "-fPIC", "-fvisibility=hidden", "-I" + root + "/steel/aie", "-I" + root,
       "-include", "steel_intrinsics.h", "-DSTEEL_SIMULATED", architecture_flag(generation)},
      {"-funroll-loops", "-w"},  // a traced copy is half as fast without it
      identify(compiler),
      &ir::Source::host_object};
  // The compiler runs on the real processor, and the cores on the one that this process sees.
  static const std::string processor = read_processor();
  if (cpu == "native" && is_emulated(processor))
    cpu = *std::find_if(std::rbegin(cpu_levels), std::rend(cpu_levels), processor_has);
  // The host's own instructions for these would hide a call that no core's library answers.
  for (const char* function : {"floor", "ceil", "trunc", "rint", "nearbyint", "round", "fma", "sqrt"})
    for (const char* suffix : {"", "f"})
      toolchain.compile_flags.push_back(fmt::format("-fno-builtin-{}{}", function, suffix));
  if (!cpu.empty()) toolchain.compile_flags.push_back(fmt::format("-march={}", cpu));
  if (cpu == "native") toolchain.identity += processor;
  return toolchain;
}

}  // namespace

Toolchain host_toolchain(Generation generation, std::string_view cpu) {
  Toolchain toolchain = toolchain_of(host_compiler(), generation, cpu);
  // Only under Clang is bfloat16 the built-in type that it is under Peano.
  toolchain.second_compiler = [](std::string_view complaint) {
    return complaint.find("bfloat16") == std::string_view::npos ? std::nullopt : find_clang();
  };
  return toolchain;
}

Toolchain timed_toolchain(Generation generation, const Machine& machine) {
  Toolchain toolchain = toolchain_of(clang_compiler(), generation, "native");
  toolchain.name = "the timed simulator";
  std::erase(toolchain.compile_flags, "-fstack-usage");
  std::ranges::copy(timing::clang_flags(), std::back_inserter(toolchain.compile_flags));
  toolchain.compile_flags.emplace_back("-w");  // the host's compiler has given the warnings
  toolchain.program_flags = {};
  toolchain.rewrite = [core = timing::CoreModel{generation, machine.tuned_kernels}](std::string_view assembly) {
    return timing::instrument(assembly, core);
  };
  return toolchain;
}

}  // namespace libsteel::backend

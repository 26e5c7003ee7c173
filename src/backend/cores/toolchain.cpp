#include "backend/cores/toolchain.hpp"

#include "backend/cores/folders.hpp"
#include "backend/cores/process.hpp"

#include <steel/base/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace steel::backend {
namespace {

namespace fs = std::filesystem;

/// Taken as the library loads: the loader may have named it from a working directory that the program then leaves.
const fs::path library_file = [] {
  Dl_info library{};
  std::error_code ignored;
  return dladdr(&library_file, &library) != 0 ? fs::absolute(library.dli_fname, ignored) : fs::path();
}();

/// An install, moved or not, keeps its headers at the same distance from its library.
fs::path include_root() {
  std::error_code ignored;
  const fs::path installed = STEEL_INSTALLED_INCLUDEDIR;
  const fs::path beside =
      fs::canonical(library_file, ignored).parent_path() / installed.lexically_relative(STEEL_INSTALLED_LIBDIR);
  for (const fs::path& root : {beside, fs::path(STEEL_SOURCE_INCLUDEDIR), installed})
    if (root.is_absolute() && fs::exists(root / "steel/aie/steel_intrinsics.h", ignored))
      return root.lexically_normal();
  throw Error{fmt::format("cannot find steel's AIE headers, which belong in '{}'",
                          (beside / "steel/aie").lexically_normal().native())};
}

/// What `-march=native` means here.
std::string read_processor() {
  std::ifstream file("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(file, line) && !line.empty();)
    for (const char* field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU implementer", "CPU part"})
      if (line.starts_with(field)) description += line;
  return description;
}

std::string identify(const fs::path& compiler) {
  std::error_code ignored;
  std::string identity =
      fmt::format("{} {} {}", fs::canonical(compiler, ignored).native(), fs::file_size(compiler, ignored),
                  fs::last_write_time(compiler, ignored).time_since_epoch().count());
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"})
    if (const char* value = std::getenv(name)) identity += fmt::format("\n{}={}", name, value);
  return identity;
}

}  // namespace

Toolchain host_toolchain(Generation generation) {
  const char* chosen = std::getenv("STEEL_CXX");
  const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : "c++";
  const std::optional<std::string> compiler = find_program(name);
  if (!compiler)
    throw Error{
        fmt::format("the simulator compiles cores with '{}', which was not found; install it, or name a C++20 compiler "
                    "in STEEL_CXX",
                    name)};

  const fs::path root = include_root();
  static const std::string processor = read_processor();
  return {
      "the host",
      *compiler,
      {"-std=c++20", "-O3", "-g1", "-w", "-pipe", "-march=native", "-ffp-contract=off", "-fPIC", "-fvisibility=hidden",
       "-I" + (root / "steel/aie").native(), "-I" + root.native(), "-include", "steel_intrinsics.h",
       "-DSTEEL_SIMULATED", generation == Generation::npu1 ? "-D__AIE_ARCH__=20" : "-D__AIE_ARCH__=21"},
      {"-funroll-loops"},  // a traced copy is half as fast without it
      identify(*compiler) + processor,
      &ir::Source::host_object};
}

}  // namespace steel::backend

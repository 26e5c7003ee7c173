#include "backend/cores/peano.hpp"

#include "backend/binaries.hpp"
#include "backend/cores/identity.hpp"
#include "base/disk.hpp"
#include "formats/bytes.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <sstream>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

/// Where pip puts wheels: in the active environment, for the user, or for all. The newest Python comes first.
std::vector<fs::path> wheel_folders() {
  std::vector<fs::path> folders;
  for (const fs::path& prefix : {fs::path(setting("VIRTUAL_ENV")), fs::path(setting("CONDA_PREFIX")),
                                 fs::path(setting("HOME")) / ".local", fs::path("/usr/local"), fs::path("/usr")}) {
    if (!prefix.is_absolute()) continue;
    std::vector<fs::path> pythons;
    std::error_code ignored;
    for (fs::directory_iterator at(prefix / "lib", ignored); at != fs::directory_iterator(); at.increment(ignored))
      if (at->path().filename().native().starts_with("python3")) pythons.push_back(at->path());
    std::ranges::sort(pythons,
                      [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
    for (const fs::path& python : pythons)
      folders.insert(folders.end(), {python / "site-packages", python / "dist-packages"});
  }
  return folders;
}

/// The folder that `variable` names, or else the first of `usual` that holds `file`.
std::optional<std::string> find_folder(const char* variable, const char* file, const std::vector<fs::path>& usual) {
  std::error_code ignored;
  if (const fs::path named = setting(variable); !named.empty()) {
    if (!fs::exists(named / file, ignored)) fail("{} is '{}', which holds no {}", variable, named.native(), file);
    return fs::canonical(named, ignored);
  }
  for (const fs::path& folder : usual)
    if (folder.is_absolute() && fs::exists(folder / file, ignored)) return fs::canonical(folder, ignored);
  return std::nullopt;
}

CoreToolchain peano(Generation generation) {
  const std::optional<std::string> folder = find_peano();
  if (!folder) fail("cores for an NPU need AMD's compiler Peano, which was not found; {}", how_to_get_peano());
  const std::string target =
      generation == Generation::npu1 ? "--target=aie2-none-unknown-elf" : "--target=aie2p-none-unknown-elf";
  CoreToolchain toolchain;
  toolchain.tools.compiler = *folder + "/bin/clang++";
  // The define keeps the AIE API from including adf.h, which Peano lacks.
  toolchain.tools.compile_flags = {target, "-O2", "-DNDEBUG", "-D__AIE_API_AIE_ADF_HPP__"};
  if (const std::optional<std::string> api = find_aie_api())
    toolchain.tools.compile_flags.push_back("-I" + *api);
  else
    toolchain.tools.without_api = how_to_get_aie_api();
  toolchain.link_flags = {target, "-O2", fmt::format("-fuse-ld={}/bin/ld.lld", *folder)};
  toolchain.tools.identity = stamp(*folder + "/bin/ld.lld");
  return toolchain;
}

/// Each line is a key, a space and one value.
CoreToolchain described(const std::string& path, Generation generation) {
  CoreToolchain toolchain;
  std::istringstream lines(read_file(path));
  for (std::string key, value; lines >> key && std::getline(lines >> std::ws, value);) {
    if (key == "compiler") {
      toolchain.tools.compiler = value;
    } else if (key == "machine") {
      std::istringstream(value) >> toolchain.machine;
    } else if (key == "compile") {
      toolchain.tools.compile_flags.push_back(value);
    } else if (key == "link") {
      toolchain.link_flags.push_back(value);
      if (value.starts_with('/')) toolchain.tools.identity += stamp(value);
    } else if (!key.starts_with('#')) {
      fail("'{}' describes a toolchain with the unknown key '{}'", path, key);
    }
  }
  toolchain.tools.compile_flags.push_back(architecture_flag(generation));
  return toolchain;
}

}  // namespace

std::string how_to_get_peano() {
  return fmt::format(
      "install the Python wheel llvm-aie {} from the nightly release of Xilinx/llvm-aie, or name its folder in "
      "PEANO_INSTALL_DIR",
      peano_version);
}

std::string how_to_get_aie_api() {
  return fmt::format(
      "install the Python wheel mlir_aie, or name the include folder of Xilinx/aie_api {} in STEEL_AIE_API",
      aie_api_version);
}

std::optional<std::string> find_peano() {
  const fs::path mlir_aie = setting("MLIR_AIE_INSTALL_DIR");
  std::vector<fs::path> usual{mlir_aie / "peano", mlir_aie / "../peano", mlir_aie / "../llvm-aie"};
  for (const fs::path& folder : wheel_folders()) usual.push_back(folder / "llvm-aie");
  return find_folder("PEANO_INSTALL_DIR", "bin/clang++", usual);
}

std::optional<std::string> find_aie_api() {
  std::vector<fs::path> usual{fs::path(setting("MLIR_AIE_INSTALL_DIR")) / "include",
                              fs::path(setting("PEANO_INSTALL_DIR")) / "../mlir_aie/include"};
  for (const fs::path& folder : wheel_folders()) usual.push_back(folder / "mlir_aie/include");
  return find_folder("STEEL_AIE_API", "aie_api/aie.hpp", usual);
}

CoreToolchain core_toolchain(Generation generation) {
  const std::string description(setting(toolchain_setting));
  CoreToolchain toolchain = description.empty() ? peano(generation) : described(description, generation);
  Toolchain& tools = toolchain.tools;
  tools.name = generation == Generation::npu1 ? "npu1" : "npu2";
  tools.prebuilt = generation == Generation::npu1 ? &ir::Source::npu1_object : &ir::Source::npu2_object;
  tools.identity += identify(tools.compiler);
  // steel's headers come last: they may lie among the host's own, in /usr/include.
  tools.compile_flags.insert(
      tools.compile_flags.end(),
      {"-std=c++20", "-w", "-Wno-missing-template-arg-list-after-template-kw", "-ffunction-sections", "-fdata-sections",
       "-fstack-size-section", "-idirafter", include_root()});
  return toolchain;
}

}  // namespace libsteel::backend

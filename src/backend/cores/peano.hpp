#pragma once

#include "backend/cores/toolchain.hpp"

#include <optional>
#include <string>
#include <vector>

/// Peano is AMD's compiler for the cores. Nothing here starts a process once the build cache knows the compiler.
namespace libsteel::backend {

inline constexpr unsigned aie_machine = 264;  ///< in an ELF header

/// The pair that steel's kernels are written for. Some nightlies are broken, and the API must match the compiler.
inline constexpr const char* peano_version = "22.0.0.2026092101+0006955e";
inline constexpr const char* aie_api_version = "2026.1 (commit bec000f)";

std::string how_to_get_peano();
std::string how_to_get_aie_api();

/// The folder that holds Peano's `bin`. Throws `Error` if `PEANO_INSTALL_DIR` names another.
std::optional<std::string> find_peano();

/// The folder that holds AMD's `aie_api`. Throws `Error` if `STEEL_AIE_API` names another.
std::optional<std::string> find_aie_api();

struct CoreToolchain {
  Toolchain tools;
  std::vector<std::string> link_flags;
  unsigned machine = aie_machine;
};

/// Peano, or the toolchain that `toolchain_setting` describes. Throws `Error`, saying how to get it, if it is missing.
CoreToolchain core_toolchain(Generation generation);

}  // namespace libsteel::backend

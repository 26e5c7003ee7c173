#pragma once

#include "backend/cores/toolchain.hpp"

#include <optional>
#include <string>
#include <vector>

/// Peano is AMD's compiler for the cores. Nothing here starts a process once the build cache knows the compiler.
namespace libsteel::backend {

inline constexpr unsigned aie_machine = 264;  ///< in an ELF header

inline constexpr const char* how_to_get_peano =
    "install the Python wheel llvm-aie from the nightly release of Xilinx/llvm-aie, or name its folder in "
    "PEANO_INSTALL_DIR";
inline constexpr const char* how_to_get_aie_api =
    "install the Python wheel mlir_aie, or name the include folder of Xilinx/aie_api in STEEL_AIE_API";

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

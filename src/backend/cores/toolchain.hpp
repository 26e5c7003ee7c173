#pragma once

#include <steel/ir/kernel.hpp>
#include <steel/target/target.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// How cores are compiled for one kind of processor.
struct Toolchain {
  std::string name;      ///< ends a message: "the host"
  std::string compiler;  ///< an absolute path; it links too
  std::vector<std::string> compile_flags;
  std::vector<std::string> program_flags;  ///< more, for generated sources
  std::string identity;                    ///< all that decides the compiler's output and shows in no argument
  base::Text ir::Source::* prebuilt = nullptr;
  std::string without_api = {};  ///< if the AIE API's headers are missing, how to get them
};

/// The folder that holds `steel/`. Throws `Error` if it is missing.
std::string include_root();

/// Tells steel's own AIE API which generation it stands for.
const char* architecture_flag(Generation generation);

/// `$STEEL_CXX`, else `c++`. Throws `Error` if it is missing.
std::string host_compiler();

/// The host's compiler, set up for the cores of a generation. `cpu` goes to `-march`; if it is empty, the cores run on
/// any processor of the architecture.
Toolchain host_toolchain(Generation generation, std::string_view cpu = "native");

}  // namespace libsteel::backend

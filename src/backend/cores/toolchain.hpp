#pragma once

#include <steel/ir/kernel.hpp>
#include <steel/target/target.hpp>

#include <string>
#include <vector>

namespace steel::backend {

/// How cores are compiled for one kind of processor.
struct Toolchain {
  std::string name;      ///< ends a message: "the host"
  std::string compiler;  ///< an absolute path; it links too
  std::vector<std::string> compile_flags;
  std::vector<std::string> program_flags;  ///< more, for generated sources
  std::string identity;                    ///< all that decides the compiler's output and shows in no argument
  base::Text ir::Source::* prebuilt = nullptr;
};

/// `$STEEL_CXX`, else `c++`, set up to compile the cores of a generation for this processor. Starts no process.
/// Throws `Error` if the compiler or steel's AIE headers are missing.
Toolchain host_toolchain(Generation generation);

}  // namespace steel::backend

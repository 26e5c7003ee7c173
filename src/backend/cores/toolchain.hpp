#pragma once

#include <steel/ir/kernel.hpp>
#include <steel/target/machine.hpp>

#include <functional>
#include <optional>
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
  /// If this is set, the flags make LLVM's assembly language, which goes through it and is then compiled.
  std::function<std::string(std::string_view assembly)> rewrite = {};
  /// Given the compiler's complaint about a source, another compiler that may accept it with the same flags.
  std::function<std::optional<std::string>(std::string_view complaint)> second_compiler = {};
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

/// The same for a timed simulator: Clang, with the cycle model between its optimizer and its back end.
Toolchain timed_toolchain(Generation generation, const Machine& machine);

}  // namespace libsteel::backend

#pragma once

#include "adf/flags.hpp"
#include "adf/network.hpp"

#include <steel/image/image.hpp>

#include <string>
#include <vector>

/// The text that the cores of a graph are built from, and the design that runs them.
namespace steel_adf {

/// From the program's dynamic symbols, as `kernel::create` is given only an address.
std::string function_name(const KernelRecord& kernel);

/// Defines `steel_adf_open`, `steel_adf_bind`, `steel_adf_send` and `steel_adf_work`.
extern const char* const rounds_source;

/// One of the user's files, and for each function in it a kernel that makes that function a task of its core.
struct Unit {
  std::string text;
  Location where;
  std::vector<std::string> folders;  ///< to include
  bool has_all_flags;                ///< the build has a command for this very file
};

/// Directives that include a kernel's source for the cores, with its macros. `init` is where the graph's was called.
/// Throws `steel::Error` if the source depends on a macro that is not known.
Unit kernel_preamble(const Node& node, const CompilationDatabase& database, const Location& init);

struct Sources {
  std::vector<Unit> units;
  std::vector<int> unit_of;             ///< by node
  std::vector<std::string> installers;  ///< by node
};

Sources sources_of(const Network& network, const CompilationDatabase& database, const Location& init);

/// One worker for each core. A call of the design, on two tensors of `uint32`, is one round.
steel::Image compile_network(const Network& network, const Sources& sources, steel::Target target);

}  // namespace steel_adf

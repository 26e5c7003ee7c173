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

/// One of the user's files, with the functions through which workers start and call its kernels.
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
  std::vector<int> unit_of;  ///< by node
  std::vector<std::string>
      symbols;  ///< by node: of the function that calls it. With "_start", of the one that starts it
};

Sources sources_of(const Network& network, const CompilationDatabase& database, const Location& init);

/// One worker for each core. A call takes the words for its inputs, room for those of its outputs, and its scalars.
steel::Image compile_network(const Network& network, const Sources& sources, steel::Target target);

}  // namespace steel_adf

#pragma once

#include "adf/network.hpp"
#include "adf/options.hpp"

#include <steel/image/image.hpp>

#include <string>
#include <vector>

/// The text that the cores of a graph are built from, and the design that runs them.
namespace steel_adf {

/// From the program's dynamic symbols, as `kernel::create` is given only an address.
std::string function_name(const KernelRecord& kernel);

/// Directives that include a kernel's source for the cores, with the macros and the folders that it had in the program.
/// Throws `steel::Error` if those cannot be known.
Options kernel_preamble(const Node& node, const std::vector<CompiledFile>& files);

/// Defines `steel_adf_open`, `steel_adf_bind`, `steel_adf_send` and `steel_adf_work`.
extern const char* const rounds_source;

/// One of the user's files, and for each function in it a kernel that makes that function a task of its core.
struct Unit {
  std::string text;
  Location where;
  std::vector<std::string> folders;  ///< to include
};

struct Sources {
  std::vector<Unit> units;
  std::vector<int> unit_of;             ///< by node
  std::vector<std::string> installers;  ///< by node
};

Sources sources_of(const Network& network);

/// One worker for each core. A call of the design, on two tensors of `uint32`, is one round.
steel::Image compile_network(const Network& network, const Sources& sources, steel::Target target);

}  // namespace steel_adf

#pragma once

#include "adf/network.hpp"
#include "adf/options.hpp"

#include <vector>

namespace steel_adf {

/// Directives that include a kernel's source for the cores, with the macros and the folders that it had in the program.
/// Throws `steel::Error` if those cannot be known.
Options kernel_preamble(const Node& node, const std::vector<CompiledFile>& files);

}  // namespace steel_adf

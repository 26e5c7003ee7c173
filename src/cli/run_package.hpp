#pragma once

#include "cli/command.hpp"

#include <span>

namespace steel::cli {

/// Calls a package's design on the NPU, else the simulator, with a buffer for each tensor.
void run_package(const std::string& path, const Arguments& options, std::span<std::string* const> buffers);

}  // namespace steel::cli

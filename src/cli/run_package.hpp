#pragma once

#include "cli/command.hpp"

#include <steel/host/timeline.hpp>

#include <span>

namespace steel::cli {

/// Calls a package's design on the NPU, else the simulator, with a buffer for each tensor. Returns the timeline
/// that `--trace` asks for.
std::optional<Timeline> run_package(const std::string& path, const Arguments& options,
                                    std::span<std::string* const> buffers);

}  // namespace steel::cli

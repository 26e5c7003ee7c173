#pragma once

#include "tools/cli/command.hpp"

#include <steel/host/timeline.hpp>

#include <span>

namespace libsteel::cli {

/// A buffer of `steel run`.
struct Buffer {
  std::string from;       ///< the file that it starts as, if any
  std::string to;         ///< the file that it is written to, if any
  std::size_t zeros = 0;  ///< its size, if it starts as no file
  std::string content = {};
};

/// Throws `UsageError` if the design would read zeros for want of a file, or its result would be dropped.
void check_role(std::size_t index, const Buffer& buffer, bool needs_content, bool is_written);

/// Calls a package's design on the NPU, else the simulator, with a buffer for each tensor. Returns the timeline
/// that `--trace` asks for.
std::optional<Timeline> run_package(const std::string& path, const Arguments& options, std::span<Buffer> buffers);

}  // namespace libsteel::cli

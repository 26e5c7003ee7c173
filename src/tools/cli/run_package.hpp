#pragma once

#include "tools/cli/command.hpp"

#include <steel/host/timeline.hpp>
#include <steel/target/machine.hpp>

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

/// From the options `--clock` and `--dram`. Nothing without `--trace`.
inline std::optional<Machine> machine_to_time(const Arguments& options, Generation generation) {
  const bool wanted = !options.at("--trace").empty();
  Machine machine = typical_machine(generation);
  for (const auto& [name, figure] : {std::pair{"--clock", &machine.clock_ghz}, {"--dram", &machine.dram_gb_per_s}}) {
    for (const std::string& text : options.at(name)) {
      if (!wanted) fail<UsageError>("{} goes with --trace", name);
      const std::optional<double> number = parse_number<double>(text);
      if (!number) fail<UsageError>("{} takes a number, not '{}'", name, text);
      *figure = *number;
    }
  }
  return wanted ? std::optional(machine) : std::nullopt;
}

}  // namespace libsteel::cli

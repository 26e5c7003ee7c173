#pragma once

#include "tools/cli/command.hpp"

#include <steel/target/machine.hpp>

/// The options `--trace`, `--clock` and `--dram` of `steel run`.
namespace libsteel::cli {

/// Nothing without `--trace`.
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

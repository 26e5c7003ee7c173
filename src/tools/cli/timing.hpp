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
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *figure);
      if (!wanted) fail<UsageError>("{} goes with --trace", name);
      if (error != std::errc{} || end != text.data() + text.size())
        fail<UsageError>("{} takes a number, not '{}'", name, text);
    }
  }
  return wanted ? std::optional(machine) : std::nullopt;
}

}  // namespace libsteel::cli

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace steel::backend {

/// The absolute name of a program that is given by its path, or by its name on the `PATH`.
std::optional<std::string> find_program(const std::string& name);

/// Runs `command` in `folder`, with no shell. Returns nothing if it succeeds, else what it printed.
std::optional<std::string> failure_of(const std::vector<std::string>& command, const std::string& folder);

}  // namespace steel::backend

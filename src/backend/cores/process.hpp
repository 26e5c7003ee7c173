#pragma once

#include <optional>
#include <string>
#include <vector>

namespace libsteel::backend {

/// The absolute names of the programs that a path, or a name on the `PATH`, may mean. The first is the one it does.
std::vector<std::string> find_programs(const std::string& name);
std::optional<std::string> find_program(const std::string& name);

struct Outcome {
  bool succeeded = false;
  std::string output;  ///< never empty after a failure
};

/// Runs `command` in `folder`. No shell reads its words. It works whatever the program does about SIGCHLD.
Outcome run(const std::vector<std::string>& command, const std::string& folder);

}  // namespace libsteel::backend

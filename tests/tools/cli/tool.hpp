#pragma once

#include "support/process.hpp"
#include "support/support.hpp"

namespace libsteel::test {

/// A folder in which the `steel` tool runs.
struct Workplace : TemporaryFolder {
  [[nodiscard]] Outcome steel(std::vector<std::string> arguments) const;

  /// The standard output of a command that must succeed.
  std::string succeed(std::vector<std::string> arguments) const;

  /// The message of a command that must end with `status`, and leave no new file.
  [[nodiscard]] std::string fail(int status, std::vector<std::string> arguments) const;

  /// Writes design.xclbin and insts.bin, which copy `copy_bytes` from buffer 0 to buffer 1 through one shim's switch.
  void write_copy_design() const;
  static constexpr std::size_t copy_bytes = 64;
};

}  // namespace libsteel::test

#pragma once

#include <string>
#include <vector>

namespace libsteel::test {

struct Outcome {
  int status = 0;  ///< 128 plus the signal, if one ended the process
  std::string out;
  std::string err;
};

/// Runs a program in `folder`, and waits for it. A name without a slash is looked up on the PATH.
Outcome run_program(std::vector<std::string> command, const std::string& folder);

}  // namespace libsteel::test

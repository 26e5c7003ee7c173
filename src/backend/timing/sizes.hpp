#pragma once

#include <steel/target/target.hpp>

#include <string_view>

namespace libsteel::timing {

struct CodeSize {
  int bytes = 0;
  bool needs_library = false;  ///< whose functions `bytes` leaves out
};

/// Estimates the machine code that Peano makes of `entry`, and of the functions of the same source that it reaches.
/// `assembly` is Clang's output under `clang_flags`. docs/cycle-model.md gives the method and its error.
CodeSize code_size(std::string_view assembly, std::string_view entry, Generation generation);

}  // namespace libsteel::timing

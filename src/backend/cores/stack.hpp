#pragma once

#include "formats/elf.hpp"

#include <cstdint>
#include <map>
#include <string_view>

namespace libsteel::backend {

/// Counted for a function whose compiler recorded no frame, such as one of the C library, and for such a kernel.
inline constexpr int unknown_frame_bytes = 128, unknown_kernel_bytes = 1024;

struct StackNeed {
  std::uint64_t bytes = 0;
  std::string_view kernel;     ///< the one on the deepest chain, if any
  std::string_view recursive;  ///< a function whose calls have no bound, if any; then `bytes` is too low
};

/// The frames along the deepest chain of calls in an executable that kept its relocations and `.stack_sizes`.
/// `kernels` gives the stack that each declares, or 0: a declaration stands in for what cannot be measured.
StackNeed measure_stack(const formats::Elf& elf, const std::map<std::string_view, int>& kernels);

}  // namespace libsteel::backend

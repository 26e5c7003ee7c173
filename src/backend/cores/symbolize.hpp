#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace libsteel::backend {

/// "in kernel 'scale' (scale.cc:12)", for a stack of addresses in a core's stand-in, the innermost first. Empty if they
/// lie in none of the user's code, or if there is no `addr2line` to read the line tables.
std::string place_in_kernels(std::span<const std::uint8_t> stand_in, std::span<const std::uintptr_t> addresses,
                             std::span<const std::string> kernels);

}  // namespace libsteel::backend

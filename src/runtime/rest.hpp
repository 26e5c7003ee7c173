#pragma once

#include <steel/host/loaded_design.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace libsteel::api::host {

/// Where a simulated array came to rest.
struct Rest {
  /// Makes a call whose amounts of data are not known, which only the simulator can do. The call is not checked: it
  /// goes as far as it can, and the next one goes on from there. Each host end must have a shim channel of its own, and
  /// at most one contiguous transfer. `extra_slack` is the number of words that each stream may hold if it has to.
  static Rest after_call(const LoadedDesign& design, std::span<const Argument> arguments, int extra_slack);

  std::vector<std::uint32_t> words_left;               ///< by host end: of its transfer, which is withdrawn
  std::vector<std::span<const std::uint8_t>> buffers;  ///< by worker: its first `Buffer`, until the next call
};

}  // namespace libsteel::api::host

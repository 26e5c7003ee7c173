#pragma once

#include <cstdint>

namespace libsteel::api {

/// What a device has done since it was opened.
struct Usage {
  /// That its calls took, without the host's copies: predicted on a timed device, and else measured.
  double seconds = 0;
  std::int64_t dispatches = 0;    ///< runs of a sequence
  std::int64_t switches = 0;      ///< dispatches that needed another configuration than the one before them
  std::int64_t copied_bytes = 0;  ///< by steel, on the host
};

}  // namespace libsteel::api

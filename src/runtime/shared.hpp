#pragma once

#include <steel/host/handle.hpp>

#include <atomic>

namespace libsteel::api::host {

/// What a `Handle` holds.
struct Shared {
  std::atomic<long> handles = 1;

  virtual ~Shared() = default;
};

}  // namespace libsteel::api::host

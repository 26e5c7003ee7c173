#pragma once

#include <steel/host/handle.hpp>

#include <atomic>

namespace steel::host {

/// What a `Handle` holds.
struct Shared {
  std::atomic<long> handles = 1;

  Shared() = default;
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  virtual ~Shared() = default;
};

}  // namespace steel::host

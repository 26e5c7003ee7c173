#pragma once

#include "runtime/shared.hpp"

#include <steel/expr/weights.hpp>
#include "expr/compiler/graph.hpp"

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

/// What `Weights` and a `Cache` hold.
namespace libsteel::api::expr::detail {

/// A device's memory that holds the weights, or the caches, of a function.
struct Arena;

struct Residence {
  std::weak_ptr<Arena> arena;
  std::int64_t offset = 0;  ///< in bytes
  arrays::Constant form;
};

struct WeightsState final : host::Shared {
  Outline outline;

  /// The matrix as <steel/kernels/packing.hpp> lays it out. It is valid while the pointer is kept.
  [[nodiscard]] std::shared_ptr<const std::uint8_t> packed() const {
    const std::scoped_lock lock(mutex);
    return bytes;
  }

  mutable std::mutex mutex;
  std::shared_ptr<const std::uint8_t> bytes;  ///< its own, until a device's copy takes their place
  std::vector<Residence> residences;
};

struct CacheState final : host::Shared {
  Outline outline;

  std::mutex mutex;
  std::vector<float> on_host;  ///< row-major, for `evaluate`; empty until that uses it
  std::vector<std::pair<std::shared_ptr<Arena>, std::int64_t>> on_devices;
};

}  // namespace libsteel::api::expr::detail
